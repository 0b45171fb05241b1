#include "number/quad.h"

#include <cmath>

namespace qt {

Quad::Quad(double value) {
  const auto raw = bit_cast<uint64_t>(value);
  const bool negative = raw >> 63 != 0;
  const int biased = static_cast<int>(raw >> 52) & 0x7ff;
  const Uint128 fraction = raw & low_bits(52);
  if (biased == 0x7ff) {
    *this = fraction == 0 ? infinity(negative) : nan();
  } else if (biased == 0) {
    *this = round(negative, fraction, -1074);
  } else {
    *this =
        from_bits(sign_bit(negative) | static_cast<Uint128>(biased - 1023 + kBias) << kFractionBits | fraction << 60);
  }
}

Quad::Quad(int64_t value) : Quad(round(value < 0, value < 0 ? -Int128{value} : Int128{value}, 0)) {}

uint64_t Quad::narrow(int exponent_bits, int fraction_bits) const {
  const int max_biased = (1 << exponent_bits) - 1;
  const uint64_t sign = uint64_t{is_negative()} << (exponent_bits + fraction_bits);
  const uint64_t infinite = static_cast<uint64_t>(max_biased) << fraction_bits;
  if (is_nan()) return infinite | uint64_t{1} << (fraction_bits - 1);
  if (is_zero()) return sign;
  const auto [significand, exponent] = parts();
  const int biased = exponent + max_biased / 2;
  if (biased >= max_biased) return sign | infinite;
  // Two bits stay beyond the fraction: the half and the sticky bit.
  const uint64_t guarded =
      low_word(shift_right_sticky(significand, kFractionBits - fraction_bits - 2 + std::max(0, 1 - biased)));
  const uint64_t kept = guarded >> 2;
  const bool up = (guarded & 3) + (kept & 1) > 2;
  return sign | ((static_cast<uint64_t>(std::max(biased, 1) - 1) << fraction_bits) + kept + up);
}

Quad::operator int64_t() const {
  if (biased_exponent() < kBias) return 0;
  const auto [significand, exponent] = parts();
  if (exponent >= 63) return INT64_MIN;
  const auto magnitude = static_cast<int64_t>(significand >> (kFractionBits - exponent));
  return is_negative() ? -magnitude : magnitude;
}

Quad operator+(Quad a, Quad b) {
  if (a.magnitude_bits() < b.magnitude_bits()) std::swap(a, b);
  const bool opposite = a.is_negative() != b.is_negative();
  if (!a.is_finite()) return a.is_nan() || (b.is_inf() && opposite) ? Quad::nan() : a;
  if (b.is_zero()) return a.is_zero() && opposite ? Quad::zero() : a;
  constexpr int guard = 14;  // Leaves one bit on top for the carry.
  const Quad::Parts large = a.parts();
  const Quad::Parts small = b.parts();
  const Uint128 aligned = shift_right_sticky(small.significand << guard, large.exponent - small.exponent);
  const Uint128 sum = (large.significand << guard) + (opposite ? -aligned : aligned);
  return Quad::round(a.is_negative() && sum != 0, sum, large.exponent - Quad::kFractionBits - guard);
}

Quad operator*(Quad a, Quad b) {
  const bool negative = a.is_negative() != b.is_negative();
  if (!a.is_finite() || !b.is_finite()) {
    return a.is_nan() || b.is_nan() || a.is_zero() || b.is_zero() ? Quad::nan() : Quad::infinity(negative);
  }
  if (a.is_zero() || b.is_zero()) return Quad::zero(negative);
  const Quad::Parts x = a.parts();
  const Quad::Parts y = b.parts();
  const Uint256 product = multiply_full(x.significand << 15, y.significand << 15);
  return Quad::round(negative, product.high | (product.low != 0 ? 1 : 0), x.exponent + y.exponent - 126);
}

Quad operator/(Quad a, Quad b) {
  const bool negative = a.is_negative() != b.is_negative();
  if (a.is_nan() || b.is_nan() || (a.is_inf() && b.is_inf()) || (a.is_zero() && b.is_zero())) return Quad::nan();
  if (a.is_inf() || b.is_zero()) return Quad::infinity(negative);
  if (a.is_zero() || b.is_inf()) return Quad::zero(negative);
  const Quad::Parts x = a.parts();
  const Quad::Parts y = b.parts();
  return Quad::round(negative, divide_fraction(x.significand << 14, y.significand << 15),
                     x.exponent - y.exponent - 127);
}

}  // namespace qt
