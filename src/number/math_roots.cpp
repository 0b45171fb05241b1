// Square roots.
#include "number/fixed.h"
#include "number/math.h"
#include "number/rounding.h"

namespace qt {
namespace {

// Let m in [1/4, 1) be x over a power of 4, and g a guess at 1 / sqrt(m) that leaves e = 1 - m g^2 in (0, 2^-46). The
// root of m is m g (1 + e / 2 + 3 e^2 / 8), within 2^-139.
[[gnu::always_inline]] inline Wide positive_root(Wide x) {
  const int odd = x.exponent() & 1;
  // Each of these is a whole number of the unit beside it.
  const auto m = static_cast<double>(static_cast<int64_t>(high_word(x.significand()) >> (3 - odd)));  // 2^-62
  const int64_t g = static_cast<int64_t>(std::sqrt(m) * (0x1p81 / m)) - 2;                            // 2^-50
  const math::Fixed product = math::Fixed::multiple(g << odd, x.significand());                       // 2^-179
  const Uint128 upper = join_words(product.high, high_word(product.low));                             // 2^-115
  const auto guess = static_cast<uint64_t>(g);
  const Uint128 e = -(upper * guess + high_word(Uint128{low_word(product.low)} * guess));  // 2^-165
  const Uint128 growth = e + (Uint128{high_word(e)} * 3 * high_word(e) >> 39);             // 2^-166
  const Uint128 head = upper << 13 | low_word(product.low) >> 51;                          // 2^-128
  const Uint128 tail = multiply_high(head, growth) + (low_word(product.low) << 13 >> 26);  // 2^-166
  // A quarter of the last bit keeps an exact root exact, and cannot carry out of the largest.
  return Wide::normal(false, head + ((tail + (uint64_t{1} << 36)) >> 38), x.exponent() >> 1);
}

}  // namespace

Wide square_root(Wide x) { return x.is_zero() ? x : positive_root(x); }

namespace math {

Quad sqrt(Quad x) {
  if (!is_positive_and_finite(x)) return x >= 0 ? x : Quad::nan();
  return rounded_or(positive_root(Wide(x)), 1, [x] { return square_root(Precise(x)); });
}

Quad rsqrt(Quad x) {
  if (!is_positive_and_finite(x)) return 1 / sqrt(x);
  const auto formula = [](auto a) { return 1 / square_root(a); };
  return correctly_rounded(2, formula, x);
}

Quad hypot(Quad x, Quad y) {
  if (x.is_inf() || y.is_inf()) return Quad::infinity();
  if (x.is_nan() || y.is_nan()) return Quad::nan();
  const auto formula = [](auto a, auto b) { return square_root(a * a + b * b); };
  return correctly_rounded(2, formula, x, y);
}

}  // namespace math
}  // namespace qt
