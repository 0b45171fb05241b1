// The loop of the window dot, which cpu/quad_product/window.h describes.
#pragma once

#include "cpu/simd/vector.h"

namespace qt::cpu {
namespace {

// A compiler may fuse a product into the sum that follows it. The exact steps below are therefore
// explicit FMAs, or else run on a CPU that has none to fuse into.

// a b = rounded + error, exactly.
[[gnu::always_inline]] inline Doubles two_product(Doubles a, Doubles b, Doubles& error) {
  if constexpr (Level::kHasFma) {
    const Doubles rounded = Level::fma(a, b, Doubles{});
    error = Level::fma(a, b, -rounded);
    return rounded;
  } else {
    // Dekker (1971): each factor is split into halves of 26 bits, whose products are exact.
    constexpr double splitter = 0x1p27 + 1;
    const Doubles a_high = a * splitter - (a * splitter - a);
    const Doubles b_high = b * splitter - (b * splitter - b);
    const Doubles a_low = a - a_high;
    const Doubles b_low = b - b_high;
    const Doubles rounded = a * b;
    error = a_high * b_high - rounded + a_high * b_low + a_low * b_high + a_low * b_low;
    return rounded;
  }
}

// Adds x to a sum that is kept within one binade, and returns exactly what did not fit.
[[gnu::always_inline]] inline Doubles absorb(Doubles& sum, Doubles x) {
  const Doubles before = sum;
  sum += x;
  return x - (sum - before);
}

// The same for a product. What did not fit is rounded.
[[gnu::always_inline]] inline Doubles absorb_product(Doubles& sum, Doubles a, Doubles b) {
  if constexpr (Level::kHasFma) {
    const Doubles before = sum;
    sum = Level::fma(a, b, sum);
    return Level::fma(a, b, before - sum);
  } else {
    Doubles error;
    const Doubles rest = absorb(sum, two_product(a, b, error));
    return rest + error;
  }
}

// A sum that starts here can move far either way within one binade, where its last bit is worth 2^unit. Its bits, less
// those of the start, then count units.
constexpr double offset_for(int unit) {
  double offset = kRounder;
  for (; unit < 0; ++unit) offset /= 2;
  return offset;
}

// A first pass finds each lane's largest exponent, `top`. A second scales each term by 2^-top, which puts it under 4,
// and adds the six products of limbs that matter into three sums of fixed weight. For a run of 32 terms:
//   `high` takes the leading product, stays in [2^8, 2^9), and passes on at most 2^-45;
//   `middle` takes that and the products near 2^-51, stays in [2^-38, 2^-37), and passes on four
//   remainders of at most 2^-91;
//   `low` takes those and the products near 2^-103, and stays under 2^-83.
// After each run they are flushed into integers. Only `low` rounds: by 2^-137 for a term, by under 2^-140 in forming
// what it adds, and by 2^-135 when it is flushed. Products under 2^-154 are left out, and so are runs whose terms are
// all under 2^-140. The sum is thus within (depth + 4) 2^-136, which is WindowSums::error_exponent().
inline void window_dot(int64_t depth, WindowTerms shared, WindowTerms lanes, WindowSums& sums) {
  constexpr int64_t run = 32;
  // A term that is scaled by 2 to this power is under 2^-140.
  constexpr int negligible = -142;
  // Smaller scales are raised to this, so that no subnormal appears.
  constexpr int smallest_scale = -300;
  constexpr int width = kWidth<double>;
  using Exponents = typename VectorType<int32_t, width * sizeof(int32_t)>::Type;
  constexpr double offsets[] = {offset_for(WindowSums::kHighUnit), offset_for(WindowSums::kMiddleUnit),
                                offset_for(WindowSums::kLowUnit)};
  const Doubles high_offset = splat(offsets[0]);
  const Doubles middle_offset = splat(offsets[1]);
  const Doubles low_offset = splat(offsets[2]);

  for (int first = 0; first < kLanes; first += width) {
    const int32_t* exponents = lanes.exponents + first;
    Exponents run_tops[kMaxWindowDepth / run];
    Exponents top = load<Exponents>(exponents) + shared.exponents[0];
    for (int64_t begin = 0; begin < depth; begin += run) {
      const int64_t end = begin + run < depth ? begin + run : depth;
      Exponents run_top = load<Exponents>(exponents + begin * kLanes) + shared.exponents[begin];
#pragma GCC unroll 4
      for (int64_t p = begin + 1; p < end; ++p) {
        run_top = larger(run_top, load<Exponents>(exponents + p * kLanes) + shared.exponents[p]);
      }
      run_tops[begin / run] = run_top;
      top = larger(top, run_top);
    }

    const Exponents bias = kDoubleBias - top;
    const Exponents lowest = Exponents{} + (kDoubleBias + smallest_scale);
    Words high_units{};
    Words middle_units{};
    Words low_units{};
    for (int64_t begin = 0; begin < depth; begin += run) {
      const Exponents matters = run_tops[begin / run] - top > negligible;
      const auto flags = bits_as<typename VectorType<int64_t, sizeof matters>::Type>(matters);
      int64_t any = 0;
      for (int i = 0; i < width / 2; ++i) any |= flags[i];
      if (any == 0) continue;

      const int64_t end = begin + run < depth ? begin + run : depth;
      Doubles high = high_offset;
      Doubles middle = middle_offset;
      Doubles low{};
      for (int64_t p = begin; p < end; ++p) {
        const Exponents biased = larger(load<Exponents>(exponents + p * kLanes) + shared.exponents[p] + bias, lowest);
        const auto scale = bits_as<Doubles>(Level::widen(biased) << kDoubleFractionBits);
        const double* limbs = lanes.limbs + kWindowLimbs * p * kLanes + first;
        const Doubles b0 = load<Doubles>(limbs) * scale;
        const Doubles b1 = load<Doubles>(limbs + kLanes) * scale;
        const Doubles b2 = load<Doubles>(limbs + 2 * int64_t{kLanes}) * scale;
        const Doubles a0 = splat(shared.limbs[kWindowLimbs * p]);
        const Doubles a1 = splat(shared.limbs[kWindowLimbs * p + 1]);
        const Doubles a2 = splat(shared.limbs[kWindowLimbs * p + 2]);
        Doubles error;
        const Doubles carried = absorb(high, two_product(a0, b0, error));
        Doubles rest = absorb_product(middle, a0, b1) + a0 * b2 + a1 * b1 + a2 * b0;
        rest += absorb_product(middle, a1, b0);
        rest += absorb(middle, error);
        rest += absorb(middle, carried);
        low += rest;
      }
      high_units += bits_as<Words>(high) - bits_as<Words>(high_offset);
      middle_units += bits_as<Words>(middle) - bits_as<Words>(middle_offset);
      low_units += bits_as<Words>(low + low_offset) - bits_as<Words>(low_offset);
    }
    store(sums.high + first, high_units);
    store(sums.middle + first, middle_units);
    store(sums.low + first, low_units);
    store(sums.top + first, top);
  }
}

}  // namespace
}  // namespace qt::cpu
