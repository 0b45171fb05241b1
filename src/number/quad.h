// IEEE 754 binary128 in integer arithmetic: the same bits on every platform, rounding to nearest
// with ties to even.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <utility>

#include "number/bits.h"

namespace qt {

class Quad {
 public:
  static constexpr int kPrecision = 113;
  static constexpr int kFractionBits = 112;
  static constexpr int kBias = 16383;
  static constexpr int kMaxBiased = 0x7fff;

  Quad() = default;
  // These conversions are exact, so they are implicit.
  Quad(double value);
  Quad(int64_t value);
  Quad(int value) : Quad(int64_t{value}) {}

  static constexpr Quad from_bits(Uint128 bits) { return {low_word(bits), high_word(bits)}; }
  static constexpr Quad zero(bool negative = false) { return from_bits(sign_bit(negative)); }
  static constexpr Quad infinity(bool negative = false) {
    return from_bits(sign_bit(negative) | Uint128{kMaxBiased} << kFractionBits);
  }
  static constexpr Quad nan() { return from_bits(infinity().bits() | Uint128{1} << (kFractionBits - 1)); }

  // The nearest value to significand * 2^exponent. The significand's last bit may be sticky if it
  // has at least 115 bits.
  static Quad round(bool negative, Uint128 significand, int exponent);

  constexpr Uint128 bits() const { return join_words(high_, low_); }
  constexpr Uint128 magnitude_bits() const { return bits() & low_bits(127); }
  constexpr bool is_negative() const { return high_ >> 63 != 0; }
  constexpr int biased_exponent() const { return static_cast<int>(high_ >> 48) & kMaxBiased; }
  constexpr bool is_zero() const { return magnitude_bits() == 0; }
  constexpr bool is_finite() const { return biased_exponent() != kMaxBiased; }
  constexpr bool is_inf() const { return magnitude_bits() == infinity().bits(); }
  constexpr bool is_nan() const { return magnitude_bits() > infinity().bits(); }

  // A finite value other than zero is significand * 2^(exponent - 112), with bit 112 set.
  struct Parts {
    Uint128 significand;
    int exponent;
  };
  Parts parts() const {
    const Uint128 fraction = bits() & low_bits(kFractionBits);
    if (biased_exponent() != 0) return {fraction | Uint128{1} << kFractionBits, biased_exponent() - kBias};
    const int shift = leading_zeros(fraction) - (128 - kPrecision);
    return {fraction << shift, 1 - kBias - shift};
  }

  // The bits of the nearest value in a narrower IEEE format.
  uint64_t narrow(int exponent_bits, int fraction_bits) const;
  explicit operator double() const { return bit_cast<double>(narrow(11, 52)); }
  explicit operator float() const { return bit_cast<float>(static_cast<uint32_t>(narrow(8, 23))); }
  // Truncates. NaN and values out of range give INT64_MIN.
  explicit operator int64_t() const;

  constexpr Quad operator-() const { return from_bits(bits() ^ sign_bit(true)); }

 private:
  constexpr Quad(uint64_t low, uint64_t high) : low_(low), high_(high) {}
  static constexpr Uint128 sign_bit(bool negative) { return Uint128{negative} << 127; }

  uint64_t low_;
  uint64_t high_;
};

inline Quad Quad::round(bool negative, Uint128 significand, int exponent) {
  if (significand == 0) return zero(negative);
  const int shift = leading_zeros(significand);
  significand <<= shift;
  int biased = exponent + 127 - shift + kBias;
  if (biased >= kMaxBiased) return infinity(negative);
  if (biased <= 0) {
    significand = shift_right_sticky(significand, 1 - biased);
    biased = 1;
  }
  constexpr int dropped = 128 - kPrecision;
  const Uint128 kept = significand >> dropped;
  const uint64_t rest = low_word(significand & low_bits(dropped));
  const bool up = rest + (low_word(kept) & 1) > uint64_t{1} << (dropped - 1);
  // The leading bit, and a carry out of the fraction, both add into the exponent field.
  return from_bits(sign_bit(negative) | ((static_cast<Uint128>(biased - 1) << kFractionBits) + kept + up));
}

inline bool operator==(Quad a, Quad b) { return (a.bits() == b.bits() && !a.is_nan()) || (a.is_zero() && b.is_zero()); }
inline bool operator<(Quad a, Quad b) {
  if (a.is_nan() || b.is_nan()) return false;
  const auto ordinal = [](Quad x) {
    const auto magnitude = static_cast<Int128>(x.magnitude_bits());
    return x.is_negative() ? -magnitude : magnitude;
  };
  return ordinal(a) < ordinal(b);
}
inline bool operator!=(Quad a, Quad b) { return !(a == b); }
inline bool operator>(Quad a, Quad b) { return b < a; }
inline bool operator<=(Quad a, Quad b) { return a < b || a == b; }
inline bool operator>=(Quad a, Quad b) { return b <= a; }

Quad operator+(Quad a, Quad b);
Quad operator*(Quad a, Quad b);
Quad operator/(Quad a, Quad b);
inline Quad operator-(Quad a, Quad b) { return a + -b; }
inline Quad& operator+=(Quad& a, Quad b) { return a = a + b; }
inline Quad& operator-=(Quad& a, Quad b) { return a = a - b; }
inline Quad& operator*=(Quad& a, Quad b) { return a = a * b; }
inline Quad& operator/=(Quad& a, Quad b) { return a = a / b; }

}  // namespace qt

template <>
struct std::numeric_limits<qt::Quad> {
  static constexpr bool is_specialized = true;
  static constexpr int digits = qt::Quad::kPrecision;
  static constexpr qt::Quad epsilon() {
    return qt::Quad::from_bits(qt::Uint128{qt::Quad::kBias - qt::Quad::kFractionBits} << qt::Quad::kFractionBits);
  }
  static constexpr qt::Quad infinity() { return qt::Quad::infinity(); }
  static constexpr qt::Quad quiet_NaN() { return qt::Quad::nan(); }
};
