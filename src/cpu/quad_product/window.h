// The window dot: eight quad dot products at once in SIMD doubles, each accurate to far below an
// ulp of its largest term, whatever the spread of exponents. simd_quad_products.h has the loop.
#pragma once

#include <optional>

#include "cpu/simd/long_sum.h"
#include "cpu/simd/simd.h"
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
      : depth_(depth), limbs_(3 * round_up(vectors, Lanes) * depth), exponents_(round_up(vectors, Lanes) * depth) {}

  // Inf and NaN are stored as zero: the caller deals with them.
  void set(int64_t vector, int64_t position, Quad x) const {
    const int64_t slot = vector / Lanes * depth_ + position;
    double* limbs = &limbs_[3 * slot * Lanes + vector % Lanes];
    int32_t& exponent = exponents_[slot * Lanes + vector % Lanes];
    if (x.is_zero() || !x.is_finite()) {
      limbs[0] = limbs[Lanes] = limbs[2 * Lanes] = 0;
      exponent = kZeroExponent;
      return;
    }
    const Quad::Parts parts = x.parts();
    const double unit = x.is_negative() ? -0x1p-52 : 0x1p-52;
    const auto limb = [](Uint128 bits) { return static_cast<double>(static_cast<int64_t>(bits)); };
    limbs[0] = limb(parts.significand >> 60) * unit;
    limbs[Lanes] = limb(parts.significand >> 8 & low_bits(52)) * unit * 0x1p-52;
    limbs[2 * Lanes] = limb(parts.significand & low_bits(8)) * unit * 0x1p-60;
    exponent = parts.exponent;
  }

  void swap(int64_t first, int64_t second, int64_t count) const {
    for (int64_t position = 0; position < count; ++position) {
      const int64_t a = first / Lanes * depth_ + position;
      const int64_t b = second / Lanes * depth_ + position;
      std::swap(exponents_[a * Lanes + first % Lanes], exponents_[b * Lanes + second % Lanes]);
      for (int limb = 0; limb < 3; ++limb) {
        std::swap(limbs_[(3 * a + limb) * Lanes + first % Lanes], limbs_[(3 * b + limb) * Lanes + second % Lanes]);
      }
    }
  }

  // A group's terms, from a position on.
  WindowTerms terms(int64_t group, int64_t position = 0) const {
    const int64_t slot = group * depth_ + position;
    return {&limbs_[3 * slot * Lanes], &exponents_[slot * Lanes]};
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
    simd().window_dot(depth, shared, lanes, sums_);
  }

  LongSum sum(int lane) const {
    const Int128 fraction = Int128{sums_.middle[lane]} * (Int128{1} << 44) + sums_.low[lane];
    // The sum is high * 2^64 + low, in units of 2^(top - 134).
    const Int128 high = Int128{sums_.high[lane]} * (Int128{1} << 26) + (fraction >> 64);
    const uint64_t low = low_word(fraction);
    const bool negative = high < 0;
    return LongSum::from_words(negative, negative ? -high - (low != 0 ? 1 : 0) : high, negative ? -low : low, false,
                               sums_.top[lane] - 134);
  }

  // The correctly rounded sum, if the error bound settles it. A sum of zeros gives +0.
  std::optional<Quad> settled(int lane) const {
    if (sums_.top[lane] < kZeroExponent / 2) return Quad::zero();
    return sum(lane).settled(sums_.top[lane] - 136 + 64 - __builtin_clzll(depth_ + 4));
  }

 private:
  int64_t depth_;
  WindowSums sums_;
};

}  // namespace qt::cpu
