// The window dot: eight quad dot products at once in SIMD doubles. Each keeps a window of about 136 bits under its
// largest term, whatever the spread of exponents, so its error is far below an ulp of that term. cpu/simd/window.h has
// the loop.
#pragma once

#include <cmath>
#include <tuple>

#include "cpu/simd/long_sum.h"
#include "cpu/simd/quad_product_kernels.h"
#include "runtime/memory.h"
#include "runtime/threads.h"

namespace qt::cpu {

// One of `Lanes` interleaved WindowTerms. It holds a quad, and the 32 bits that follow: its guard.
template <int64_t Lanes>
class Unpacked {
 public:
  // An index past the last lane goes on into the next term.
  Unpacked(WindowTerms terms, uint64_t index)
      : limbs_(terms.limbs + first_limb<Lanes>(index)), exponent_(terms.exponents[index]) {}

  [[gnu::always_inline]] void set(Quad x, uint32_t guard = 0) const {
    if (x.biased_exponent() != 0 && x.is_finite())
      return set(x.is_negative(), x.bits(), guard, x.biased_exponent() - Quad::kBias);
    if (x.is_finite() && !x.is_zero()) return set(x.is_negative(), x.parts().significand, 0, x.parts().exponent);
    limbs_[0] = limbs_[Lanes] = limbs_[2 * Lanes] = 0;
    exponent_ = x.is_zero() ? kZeroExponent : kInfiniteExponent;
  }

  void set(Wide x) const {
    constexpr int spare_bits = 128 - Quad::kPrecision;
    const Uint128 bits = x.fixed_point(127 - x.exponent());
    if (x.is_zero()) return set(Quad::zero());
    set(x.is_negative(), bits >> spare_bits, static_cast<uint32_t>(bits << (kGuardBits - spare_bits)), x.exponent());
  }

  void swap(const Unpacked& other) const {
    std::swap(exponent_, other.exponent_);
    for (int limb = 0; limb < kWindowLimbs; ++limb) std::swap(limbs_[limb * Lanes], other.limbs_[limb * Lanes]);
  }

  // In magnitude.
  bool exceeds(const Unpacked& other) const {
    if (exponent_ != other.exponent_) return exponent_ > other.exponent_;
    return std::tuple(fraction(0), fraction(1), fraction(2)) >
           std::tuple(other.fraction(0), other.fraction(1), other.fraction(2));
  }

  // The members below need a finite value.
  bool is_finite() const { return exponent_ != kInfiniteExponent; }

  LongSum long_sum() const {
    if (limbs_[0] == 0) return {};
    constexpr int lost_bits = kWindowLimbs * kWindowLimbBits - LongSum::kTopPlace;
    const Uint128 leading = Uint128{fraction(0) | uint64_t{1} << kWindowLimbBits} << kWindowLimbBits | fraction(1);
    return {leading << (kWindowLimbBits - lost_bits) | shift_right_sticky(fraction(2), lost_bits),
            exponent_ - LongSum::kTopPlace, limbs_[0] < 0};
  }

  // Rounds toward zero, and writes the guard. A result that is not a normal number is rounded, and has none.
  [[gnu::always_inline]] Quad truncated(uint32_t& guard) const {
    const int biased = exponent_ + Quad::kBias;
    guard = 0;
    if (biased <= 0 || biased >= Quad::kMaxBiased) return long_sum().rounded();
    guard = static_cast<uint32_t>(fraction(2));
    return Quad::from_bits(join_words(
        (bit_cast<uint64_t>(limbs_[0]) & kSignBit) | static_cast<uint64_t>(biased) << kWindowLimbBits | fraction(0),
        fraction(1) << (64 - kWindowLimbBits) | fraction(2) >> kGuardBits));
  }

  [[gnu::always_inline]] Quad rounded() const {
    uint32_t guard = 0;
    const Uint128 bits = truncated(guard).bits();
    // The guard carries if it is over a half, or is a half and the last bit kept is odd.
    return Quad::from_bits(bits + ((guard + (low_word(bits) & 1) + INT32_MAX) >> kGuardBits));
  }

 private:
  static constexpr uint64_t kSignBit = uint64_t{1} << 63;
  static constexpr uint64_t kLimbMask = (uint64_t{1} << kWindowLimbBits) - 1;

  // A limb's bits lead the fraction of a double, once that limb's kWindowLimbLeads is added to it.
  uint64_t fraction(int limb) const {
    const double led = limb == 0 ? limbs_[0] : std::abs(limbs_[limb * Lanes]) + kWindowLimbLeads[limb];
    return bit_cast<uint64_t>(led) >> (52 - kWindowLimbBits) & kLimbMask;
  }

  [[gnu::always_inline]] void set(bool negative, Uint128 bits, uint32_t guard, int exponent) const {
    const auto led = [negative](int limb, uint64_t fraction) {
      return bit_cast<double>(uint64_t{negative} << 63 | bit_cast<uint64_t>(kWindowLimbLeads[limb]) |
                              (fraction & kLimbMask) << (52 - kWindowLimbBits));
    };
    limbs_[0] = led(0, high_word(bits));
    limbs_[Lanes] = led(1, low_word(bits) >> (64 - kWindowLimbBits)) - led(1, 0);
    limbs_[2 * Lanes] = led(2, low_word(bits) << kGuardBits | guard) - led(2, 0);
    exponent_ = exponent;
  }

  double* limbs_;
  int32_t& exponent_;
};

// Unpacked vectors of one length, in groups of `Lanes` that are interleaved.
template <int64_t Lanes>
class WindowVectors {
 public:
  WindowVectors(int64_t vectors, int64_t depth)
      : depth_(depth),
        limbs_(kWindowLimbs * round_up(vectors, Lanes) * depth),
        exponents_(round_up(vectors, Lanes) * depth) {}

  // A group's terms, from a position on.
  WindowTerms terms(int64_t group, int64_t position = 0) const {
    const int64_t slot = group * depth_ + position;
    return {&limbs_[kWindowLimbs * slot * Lanes], &exponents_[slot * Lanes]};
  }

  Unpacked<Lanes> operator()(uint64_t vector, int64_t position) const {
    return {terms(static_cast<int64_t>(vector / Lanes), position), vector % Lanes};
  }

  // Sets a group's terms from a position on, to the columns of a matrix. Lanes past its rows get zeros.
  void load(int64_t group, int64_t position, Matrix<const Quad> rows) const {
    constexpr int64_t ahead = 8;
    const auto unpack = quad_product_kernels().unpack;
    const int64_t count = Lanes == 1 ? 1 : rows.rows;
    for (int64_t p = 0; p < rows.columns; ++p) {
      const WindowTerms to = terms(group, position + p);
      for (int64_t lane = 0; p + ahead < rows.columns && lane < count; ++lane)
        __builtin_prefetch(&rows(lane, p + ahead));
      if (count == kLanes && unpack(&rows(0, p), nullptr, rows.row_stride, to)) continue;
      for (int64_t lane = 0; lane < count; ++lane) Unpacked<Lanes>(to, lane).set(rows(lane, p));
      for (int64_t lane = count; lane < Lanes; ++lane) Unpacked<Lanes>(to, lane).set(Quad::zero());
    }
  }

 private:
  int64_t depth_;
  Buffer<double> limbs_;
  Buffer<int32_t> exponents_;
};

using SharedVectors = WindowVectors<1>;
using LaneVectors = WindowVectors<kLanes>;

// A few unpacked numbers on the stack, as one vector of terms.
template <int64_t Lanes, int64_t Count = Lanes>
class WindowNumbers {
 public:
  WindowTerms terms(int64_t position = 0) {
    return {&limbs_[kWindowLimbs * position * Lanes], &exponents_[position * Lanes]};
  }
  Unpacked<Lanes> operator[](uint64_t i) { return {terms(), i}; }
  // Makes the first terms zero.
  void clear(int64_t count) {
    std::fill_n(limbs_, kWindowLimbs * count * Lanes, 0);
    std::fill_n(exponents_, count * Lanes, kZeroExponent);
  }

 private:
  alignas(64) double limbs_[kWindowLimbs * Count];
  int32_t exponents_[Count];
};

// Calls visit(group, begin, end), on any thread, for each group of lanes with vectors from `first` up to `last`. It is
// to make one dot of that depth. Such loops follow each other closely and keep the threads awake, so they take small
// ranges.
template <class F>
void for_each_group(int64_t first, int64_t last, int64_t depth, const F& visit) {
  constexpr int64_t eagerness = 8;
  constexpr int64_t finishing = 16;  // In terms of a dot.
  const int64_t grain = grain_for(eagerness * kLanes * (depth + finishing));
  parallel_each(divide_up(last, kLanes) - first / kLanes, grain, [&](int64_t index) {
    const int64_t group = first / kLanes + index;
    visit(group, std::max(first, group * kLanes), std::min(last, (group + 1) * kLanes));
  });
}

}  // namespace qt::cpu
