// Quad functions that move or drop bits.
#include "number/math.h"

namespace qt::math {

Quad ldexp(Quad x, int power) {
  if (x.is_zero() || !x.is_finite()) return x;
  const auto [significand, exponent] = x.parts();
  constexpr int beyond_range = 4 * Quad::kBias;
  return Quad::round(x.is_negative(), significand,
                     exponent - Quad::kFractionBits + std::clamp(power, -beyond_range, beyond_range));
}

Quad trunc(Quad x) {
  const int exponent = x.biased_exponent() - Quad::kBias;
  if (exponent < 0) return Quad::zero(x.is_negative());
  if (exponent >= Quad::kFractionBits) return x;
  return Quad::from_bits(x.bits() & ~low_bits(Quad::kFractionBits - exponent));
}

Quad floor(Quad x) {
  const Quad whole = trunc(x);
  return x < whole ? whole - 1 : whole;
}

Quad ceil(Quad x) { return -floor(-x); }

Quad nearbyint(Quad x) {
  if (x.biased_exponent() >= Quad::kBias + Quad::kFractionBits) return x;
  const Quad unit_spaced = 0x1p112;
  return copysign(abs(x) + unit_spaced - unit_spaced, x);
}

Quad fmod(Quad x, Quad y) {
  if (!x.is_finite() || y.is_nan() || y.is_zero()) return Quad::nan();
  if (abs(x) < abs(y)) return x;
  const Quad::Parts divisor = y.parts();
  Uint128 remainder = x.parts().significand % divisor.significand;
  constexpr int headroom = 128 - Quad::kPrecision;
  for (int gap = x.parts().exponent - divisor.exponent; gap > 0; gap -= headroom) {
    remainder = (remainder << std::min(gap, headroom)) % divisor.significand;
  }
  return Quad::round(x.is_negative(), remainder, divisor.exponent - Quad::kFractionBits);
}

Quad nextafter(Quad from, Quad to) {
  if (from.is_nan() || to.is_nan()) return Quad::nan();
  if (from == to) return to;
  if (from.is_zero()) return copysign(Quad::from_bits(1), to);
  return Quad::from_bits((from < to) != from.is_negative() ? from.bits() + 1 : from.bits() - 1);
}

}  // namespace qt::math
