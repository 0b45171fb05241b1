// The fixed-point numbers in which the elementary functions make their first pass. Each function takes the nearest
// lower entry of a table, and corrects it with a short series in what is left of the argument. Nothing is normalized
// or branched on until the end.
#pragma once

#include "number/precise.h"

namespace qt::math {

// high * 2^-10 + low * 2^-138. Errors are counted in units of 2^-138. The rest of an argument, and the corrections
// that come from it, are under 2^-10, so they are a `low` alone.
struct Fixed {
  static constexpr int kSmallBits = 10;
  static constexpr int kFractionBits = 128 + kSmallBits;
  // From 2^-7 up, 16 units are at most 2^-127 of a result. Smaller results need a series of their own.
  static constexpr int kLeastExponent = -7;

  Uint128 low;
  int64_t high;

  Fixed() = default;
  Fixed(Uint128 low, int64_t high = 0) : low(low), high(high) {}
  // For 0 <= x < 2^53. Truncates.
  explicit Fixed(const Precise& x)
      : low(join_words(x.word(kFractionBits - 64), x.word(kFractionBits))),
        high(static_cast<int64_t>(x.word(kSmallBits))) {}
  // For |x| < 2^52. Within one unit.
  [[gnu::always_inline]] explicit Fixed(Wide x) {
    const int shift = x.exponent() + kSmallBits + 1;
    const Fixed magnitude = shift > 0 ? Fixed(x.significand() << (shift & 63),
                                              static_cast<int64_t>(high_word(x.significand()) >> (64 - shift)))
                                      : Fixed(x.fixed_point(kFractionBits));
    *this = magnitude.negated_if(x.is_negative());
  }

  // Within one unit, since it only flips the bits.
  Fixed negated_if(bool condition) const { return {low ^ mask_if(condition), high ^ -int64_t{condition}}; }
  // Whether |x| < 2^kLeastExponent.
  bool is_small() const { return negated_if(high < 0).high >> (kSmallBits + kLeastExponent) == 0; }
  // The first 128 bits after the point.
  Uint128 fraction() const { return low >> kSmallBits | static_cast<Uint128>(high) << (128 - kSmallBits); }

  // For |x| >= 2^-10. Truncates.
  [[gnu::always_inline]] Wide wide() const {
    const Fixed magnitude = negated_if(high < 0);
    const int shift = __builtin_clzll(magnitude.high);
    const uint64_t middle = high_word(magnitude.low);
    return Wide::normal(high < 0,
                        join_words(static_cast<uint64_t>(magnitude.high) << shift | middle >> (64 - shift),
                                   middle << shift | low_word(magnitude.low) >> (64 - shift)),
                        63 - kSmallBits - shift);
  }

  friend Fixed operator+(Fixed a, Fixed b) {
    const Uint128 low = a.low + b.low;
    return {low, a.high + b.high + int64_t{low < b.low}};
  }
  friend Fixed operator-(Fixed a, Fixed b) { return {a.low - b.low, a.high - b.high - int64_t{a.low < b.low}}; }

  // Exact.
  [[gnu::always_inline]] static Fixed multiple(int64_t count, Uint128 small) {
    const Uint128 bottom = Uint128{static_cast<uint64_t>(count)} * low_word(small);
    const Uint128 top =
        Uint128{static_cast<uint64_t>(count)} * high_word(small) + high_word(bottom) - (small & mask_if(count < 0));
    return {join_words(low_word(top), low_word(bottom)), static_cast<int64_t>(high_word(top))};
  }

  // For a product under 2^43. Within two units.
  [[gnu::always_inline]] friend Fixed operator*(Fixed a, Fixed b) {
    const Fixed sum =
        Fixed(multiply_high(a.low, b.low), a.high * b.high) + multiple(a.high, b.low) + multiple(b.high, a.low);
    return {sum.fraction(), sum.high >> kSmallBits};
  }
};

// rest^2 * factor, within 2 units, for a factor under 1 from Series::at().
[[gnu::always_inline]] inline Uint128 times_square(Uint128 rest, Uint128 factor) {
  return multiply_high(multiply_high(rest, rest), factor) >> (Fixed::kSmallBits - 1);
}

// The spacing of a table, between 2^-11 and 2^-10. It has 64 bits more than a Fixed, so that its multiples are
// accurate.
class Spacing {
 public:
  explicit Spacing(const Precise& width)
      : head_(Fixed(width).low),
        tail_(static_cast<int64_t>(width.word(Fixed::kFractionBits + 63) & INT64_MAX)),
        inverse_(static_cast<int64_t>((1 / width).word(kInverseBits))) {}

  // Within two units.
  [[gnu::always_inline]] Fixed times(int64_t count) const {
    const Int128 carry = Int128{count} * tail_ >> 63;
    return Fixed::multiple(count, head_) + Fixed(carry, static_cast<int64_t>(carry >> 127));
  }

  // x = count * width + rest, within two units, where 0 <= rest < width + 2^-29.
  struct Split {
    int64_t count;
    Uint128 rest;
  };
  // For |x| < 2^kMostBits.
  static constexpr int kMostBits = 30;
  [[gnu::always_inline]] Split split(Fixed x) const {
    constexpr int point = 62 - kMostBits;
    const auto estimate = static_cast<int64_t>(low_word(join_words(x.high, high_word(x.low)) >> (74 - point)));
    // The 2 outweighs the rounding of the inverse, so the count is never too large.
    const auto count = static_cast<int64_t>(Int128{estimate - 2} * inverse_ >> (point + kInverseBits));
    return {count, x.low - times(count).low};
  }

 private:
  static constexpr int kInverseBits = 52;

  Uint128 head_;
  int64_t tail_;
  int64_t inverse_;
};

// The tables, which are computed at the first call. Each has one entry more than it has steps, and is within a unit.
constexpr int kPowerSteps = 1024;
constexpr int kSineSteps = 2048;
constexpr int kSlopeSteps = 1024;
// 2^(j / 1024).
const Fixed* power_table();
// sin(j / 2048 * pi / 2).
const Fixed* sine_table();
// atan(j / 1024).
const Fixed* arctangent_table();

}  // namespace qt::math
