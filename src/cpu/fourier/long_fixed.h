// The fixed-point numbers in which quads are transformed. The error of any fast transform is relative to the largest
// term, so a sequence can share one exponent. Sums then need no shifts, which is faster than Quad despite 77 more bits.
#pragma once

#include "cpu/simd/fourier_kernels.h"
#include "number/precise.h"

namespace qt::cpu {

// A number in [-2, 2), as a whole number of units of 2^-190, in two's complement.
class LongFixed {
 public:
  static constexpr int kFractionBits = 190;

  LongFixed() = default;
  // Both truncate.
  explicit LongFixed(const Precise& x)
      : LongFixed(x.word(kFractionBits), join_words(x.word(kFractionBits - 128), x.word(kFractionBits - 64))) {
    *this = negated_if(x.is_negative());
  }
  explicit LongFixed(Wide x) : LongFixed(0, x.fixed_point(kFractionBits - 64)) {
    const int shift = x.exponent() + kFractionBits - 127;
    if (shift > -128) low_ = low_word(shift >= 0 ? x.significand() << shift : x.significand() >> -shift);
    *this = negated_if(x.is_negative());
  }

  // The nearest multiple of 2^noisy_bits units, for 0 < noisy_bits < 64. An exact result, such as 0, is thus restored.
  Wide cleaned(int noisy_bits) const {
    const bool negative = is_negative();
    const LongFixed size = negated_if(negative) + LongFixed(uint64_t{1} << (noisy_bits - 1), 0);
    const uint64_t low = size.low_ >> noisy_bits << noisy_bits;
    if (size.high_ == 0) return {negative && (size.middle_ | low) != 0, join_words(size.middle_, low), -kFractionBits};
    const int shift = __builtin_clzll(size.high_);
    return Wide::normal(negative, size.top() << shift | low >> 1 >> (63 - shift), 191 - kFractionBits - shift);
  }

  [[gnu::always_inline]] friend LongFixed operator+(const LongFixed& a, const LongFixed& b) {
    const uint64_t low = a.low_ + b.low_;
    return {low, a.top() + b.top() + (low < a.low_)};
  }
  [[gnu::always_inline]] friend LongFixed operator-(const LongFixed& a, const LongFixed& b) {
    return {a.low_ - b.low_, a.top() - b.top() - (a.low_ < b.low_)};
  }
  [[gnu::always_inline]] LongFixed operator-() const { return LongFixed{} - *this; }

  // Within 24 units.
  friend LongFixed operator*(const LongFixed& a, const LongFixed& b) {
    const LongFixed x = a.flipped_if(a.is_negative());
    const LongFixed y = b.flipped_if(b.is_negative());
    // The top words are under 2^63, so this sum cannot overflow.
    const Uint128 middle = Uint128{x.high_} * y.middle_ + Uint128{x.middle_} * y.high_ +
                           (high_word(Uint128{x.high_} * y.low_) + high_word(Uint128{x.low_} * y.high_)) +
                           high_word(Uint128{x.middle_} * y.middle_);
    const Uint128 top = Uint128{x.high_} * y.high_ + high_word(middle);
    return LongFixed(low_word(middle) << 2, top << 2 | low_word(middle) >> 62)
        .flipped_if(a.is_negative() != b.is_negative());
  }

 private:
  LongFixed(uint64_t low, Uint128 top) : low_(low), middle_(low_word(top)), high_(high_word(top)) {}
  Uint128 top() const { return join_words(high_, middle_); }
  bool is_negative() const { return high_ >> 63 != 0; }
  // One unit short of the negative.
  LongFixed flipped_if(bool condition) const {
    LongFixed result = *this;
    const uint64_t mask = -uint64_t{condition};
    result.low_ ^= mask;
    result.middle_ ^= mask;
    result.high_ ^= mask;
    return result;
  }
  LongFixed negated_if(bool condition) const { return flipped_if(condition) + LongFixed(uint64_t{condition}, 0); }

  uint64_t low_;
  uint64_t middle_;
  uint64_t high_;
};

// They have one lane, and so the same bits on every CPU.
const FourierLoops<LongFixed>& long_fixed_loops();

}  // namespace qt::cpu
