// The window dot: eight quad dot products at once in SIMD doubles. Each keeps a window of about 136 bits under its
// largest term, whatever the spread of exponents, so its error is far below an ulp of that term. cpu/simd/window.h has
// the loop.
#pragma once

#include <optional>

#include "cpu/simd/long_sum.h"
#include "cpu/simd/quad_product_kernels.h"
#include "number/quad.h"
#include "runtime/memory.h"

namespace qt::cpu {

// So far below any real exponent that a term with a zero factor is never the largest.
constexpr int32_t kZeroExponent = -(1 << 20);

// Unpacked vectors of one length, in groups of `Lanes` that are interleaved.
template <int64_t Lanes>
class WindowVectors {
 public:
  WindowVectors(int64_t vectors, int64_t depth)
      : depth_(depth),
        limbs_(kWindowLimbs * round_up(vectors, Lanes) * depth),
        exponents_(round_up(vectors, Lanes) * depth) {}

  // Inf and NaN are stored as zero: the caller deals with them.
  void set(int64_t vector, int64_t position, Quad x) const {
    const int64_t slot = vector / Lanes * depth_ + position;
    double* limbs = &limbs_[kWindowLimbs * slot * Lanes + vector % Lanes];
    int32_t& exponent = exponents_[slot * Lanes + vector % Lanes];
    if (x.is_zero() || !x.is_finite()) {
      limbs[0] = limbs[Lanes] = limbs[2 * Lanes] = 0;
      exponent = kZeroExponent;
      return;
    }
    const Quad::Parts parts = x.parts();
    // The first limb is a whole double in [1, 2), the second has the next 52 bits, and the third has the rest.
    constexpr int second_bits = 52;
    constexpr int third_bits = Quad::kPrecision - 53 - second_bits;
    const double unit = x.is_negative() ? -0x1p-52 : 0x1p-52;  // The last bit of the first limb.
    constexpr double second_scale = 1.0 / (int64_t{1} << second_bits);
    constexpr double third_scale = second_scale / (1 << third_bits);
    const auto limb = [](Uint128 bits) { return static_cast<double>(static_cast<int64_t>(bits)); };
    limbs[0] = limb(parts.significand >> (second_bits + third_bits)) * unit;
    limbs[Lanes] = limb(parts.significand >> third_bits & low_bits(second_bits)) * unit * second_scale;
    limbs[2 * Lanes] = limb(parts.significand & low_bits(third_bits)) * unit * third_scale;
    exponent = parts.exponent;
  }

  void swap(int64_t first, int64_t second, int64_t count) const {
    for (int64_t position = 0; position < count; ++position) {
      const int64_t a = first / Lanes * depth_ + position;
      const int64_t b = second / Lanes * depth_ + position;
      std::swap(exponents_[a * Lanes + first % Lanes], exponents_[b * Lanes + second % Lanes]);
      for (int limb = 0; limb < kWindowLimbs; ++limb) {
        std::swap(limbs_[(kWindowLimbs * a + limb) * Lanes + first % Lanes],
                  limbs_[(kWindowLimbs * b + limb) * Lanes + second % Lanes]);
      }
    }
  }

  // A group's terms, from a position on.
  WindowTerms terms(int64_t group, int64_t position = 0) const {
    const int64_t slot = group * depth_ + position;
    return {&limbs_[kWindowLimbs * slot * Lanes], &exponents_[slot * Lanes]};
  }

 private:
  int64_t depth_;
  Buffer<double> limbs_;
  Buffer<int32_t> exponents_;
};

using SharedVectors = WindowVectors<1>;
using LaneVectors = WindowVectors<kLanes>;

class WindowDot {
 public:
  // The depth is from 1 to kMaxWindowDepth.
  WindowDot(int64_t depth, WindowTerms shared, WindowTerms lanes) : depth_(depth) {
    quad_product_kernels().window_dot(depth, shared, lanes, sums_);
  }

  LongSum sum(int lane) const {
    constexpr int middle_place = WindowSums::kMiddleUnit - WindowSums::kLowUnit;
    constexpr int high_place = WindowSums::kHighUnit - WindowSums::kLowUnit;
    const Int128 fraction = Int128{sums_.middle[lane]} * (Int128{1} << middle_place) + sums_.low[lane];
    // The sum is high * 2^64 + low, in units of 2^(top + kLowUnit).
    const Int128 high = Int128{sums_.high[lane]} * (Int128{1} << (high_place - 64)) + (fraction >> 64);
    const uint64_t low = low_word(fraction);
    const bool negative = high < 0;
    return LongSum::from_words(negative, negative ? -high - (low != 0 ? 1 : 0) : high, negative ? -low : low, false,
                               sums_.top[lane] + WindowSums::kLowUnit);
  }

  // The correctly rounded sum, if the error bound settles it. A sum of zeros gives +0.
  std::optional<Quad> settled(int lane) const {
    if (sums_.top[lane] < kZeroExponent / 2) return Quad::zero();
    return sum(lane).settled(sums_.error_exponent(lane, depth_));
  }

 private:
  int64_t depth_;
  WindowSums sums_;
};

}  // namespace qt::cpu
