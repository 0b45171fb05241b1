// The few cases in which 128 working bits are not enough, in Boost's long numbers.
#include <boost/multiprecision/cpp_bin_float.hpp>
#include <iterator>

#include "number/math.h"
#include "number/math_wide.h"

namespace qt::math {
namespace {

namespace mp = boost::multiprecision;
using Precise = mp::number<mp::cpp_bin_float<256, mp::digit_base_2>, mp::et_off>;

// For a finite value.
Precise to_precise(Quad x) {
  if (x.is_zero()) return 0;
  const auto [significand, exponent] = x.parts();
  const Precise whole = ldexp(Precise(high_word(significand)), 64) + low_word(significand);
  return ldexp(x.is_negative() ? -whole : whole, exponent - Quad::kFractionBits);
}

Wide to_wide(const Precise& x) {
  int exponent = 0;
  const Precise top = ldexp(frexp(abs(x), &exponent), 63);
  const auto high = static_cast<uint64_t>(top);
  const auto low = static_cast<uint64_t>(ldexp(top - high, 63));
  return {x < 0, Uint128{high} << 63 | low, exponent - 126};
}

}  // namespace

// Machin's formula, in fixed point with guard bits for the truncation of each term.
std::vector<uint64_t> two_over_pi(int bits) {
  using Integer = mp::number<mp::cpp_int_backend<>, mp::et_off>;
  const Integer one = Integer(1) << (bits + 64);
  const auto arccot = [&](unsigned x) {
    Integer sum = 0;
    unsigned n = 1;
    for (Integer power = one / x; power != 0; power /= x * x, n += 2) sum += n % 4 == 1 ? power / n : -(power / n);
    return sum;
  };
  std::vector<uint64_t> words;
  export_bits((one << bits) / (8 * arccot(5) - 2 * arccot(239)), std::back_inserter(words), 64, false);
  return words;
}

Quad pow_precisely(Quad x, Quad y) { return to_wide(exp(to_precise(y) * log(to_precise(x)))).rounded(); }

}  // namespace qt::math
