// Quad circular functions, for angles of any size.
#include <array>

#include "number/math.h"
#include "number/math_wide.h"
#include "number/series.h"

namespace qt::math {
namespace {

// An angle as quarter turns, plus a rest of at most pi / 4.
struct Reduced {
  uint64_t quarters;
  Wide rest;
};

// Payne and Hanek's reduction (1983), for x >= 0. Only 384 bits of 2 / pi matter to any one x:
// those above them give whole turns, and those below add under 2^-269 of a quarter turn.
Reduced reduce(Quad x) {
  if (x < 0.75) return {0, Wide(x)};
  constexpr int table_bits = Quad::kBias + 513;
  constexpr int words = 6;
  constexpr int fraction_bits = 64 * words - 2;
  static const std::vector<uint64_t> table = two_over_pi(table_bits);
  const auto [significand, exponent] = x.parts();
  const int first_bit = table_bits - (exponent - Quad::kFractionBits) - fraction_bits;
  const auto table_word = [](size_t i) { return i < table.size() ? table[i] : 0; };

  std::array<uint64_t, words> product{};
  for (int half = 0; half < 2; ++half) {
    const uint64_t factor = half == 0 ? low_word(significand) : high_word(significand);
    Uint128 carry = 0;
    for (int i = 0; i + half < words; ++i, carry >>= 64) {
      const size_t at = first_bit / 64 + i;
      carry += Uint128{low_word(join_words(table_word(at + 1), table_word(at)) >> first_bit % 64)} * factor +
               product[i + half];
      product[i + half] = low_word(carry);
    }
  }
  const bool past_half = (product.back() >> 61 & 1) != 0;
  const uint64_t quarters = (product.back() >> 62) + (past_half ? 1 : 0);
  for (uint64_t& word : product) word = past_half ? ~word : word;
  product.back() &= UINT64_MAX >> 2;
  Wide fraction = 0;
  for (int i = 0; i < words; i += 2)
    fraction = fraction + Wide(past_half, join_words(product[i + 1], product[i]), 64 * i - fraction_bits);
  return {quarters, (fraction * wide_pi()).scaled(-1)};
}

Wide sine(const Reduced& angle, uint64_t more_quarters) {
  static const Series<17> odd([](int n) { return inverse_factorial(2 * n + 1); });
  static const Series<18> even([](int n) { return inverse_factorial(2 * n); });
  const uint64_t quarters = angle.quarters + more_quarters;
  const Wide argument = -(angle.rest * angle.rest);
  const Wide value = quarters % 2 == 0 ? angle.rest * odd(argument) : even(argument);
  return quarters % 4 < 2 ? value : -value;
}

Reduced half_turns(Wide x) {
  const Wide magnitude = x.with_sign(false);
  const int quarters = magnitude.exponent() < -2 ? 0 : 1;
  return {static_cast<uint64_t>(quarters), (magnitude - Wide(quarters).scaled(-1)) * wide_pi()};
}

// Of the point (x, y), for y >= 0.
Wide angle(Wide y, Wide x) {
  if (x.is_zero()) return wide_pi().scaled(-1);
  const Wide acute = atan(y / x.with_sign(false));
  return x.is_negative() ? wide_pi() - acute : acute;
}

// sqrt(1 - x^2).
Wide other_leg(Wide x) { return square_root((1 - x) * (1 + x)); }

Quad odd_in(Quad x, Wide value) { return x.is_negative() ? -value.rounded() : value.rounded(); }

}  // namespace

Wide sin_pi(Wide x) { return sine(half_turns(x), 0).with_sign(x.is_negative()); }

// Halves the angle until a short series serves.
Wide atan(Wide t) {
  static const Series<17> series([](int n) { return Wide(1) / (2 * n + 1); });
  int halvings = 0;
  for (; t.exponent() >= -4; ++halvings) t = t / (1 + square_root(1 + t * t));
  return (t * series(-(t * t))).scaled(halvings);
}

SineCosine sine_cosine(Quad x) {
  const Reduced reduced = reduce(abs(x));
  return {x.is_negative() ? -sine(reduced, 0) : sine(reduced, 0), sine(reduced, 1)};
}

Quad sin(Quad x) { return x.is_finite() ? odd_in(x, sine(reduce(abs(x)), 0)) : Quad::nan(); }

Quad cos(Quad x) { return x.is_finite() ? sine(reduce(abs(x)), 1).rounded() : Quad::nan(); }

Quad tan(Quad x) {
  if (!x.is_finite()) return Quad::nan();
  const Reduced reduced = reduce(abs(x));
  return odd_in(x, sine(reduced, 0) / sine(reduced, 1));
}

Quad asin(Quad x) { return abs(x) <= 1 ? odd_in(x, angle(Wide(abs(x)), other_leg(Wide(x)))) : Quad::nan(); }

Quad acos(Quad x) { return abs(x) <= 1 ? angle(other_leg(Wide(x)), Wide(x)).rounded() : Quad::nan(); }

Quad atan(Quad x) { return atan2(x, 1); }

Quad atan2(Quad y, Quad x) {
  if (x.is_nan() || y.is_nan()) return Quad::nan();
  if (x.is_finite() && y.is_finite() && !y.is_zero()) return odd_in(y, angle(Wide(abs(y)), Wide(x)));
  // The other cases are multiples of pi / 4.
  const int from_axis = !y.is_inf() ? 0 : x.is_inf() ? 1 : 2;
  return odd_in(y, (wide_pi() * (x.is_negative() ? 4 - from_axis : from_axis)).scaled(-2));
}

Quad hypot(Quad x, Quad y) {
  if (x.is_inf() || y.is_inf()) return Quad::infinity();
  if (x.is_nan() || y.is_nan()) return Quad::nan();
  return square_root(Wide(x) * Wide(x) + Wide(y) * Wide(y)).rounded();
}

}  // namespace qt::math
