// The loop of the window dot, which cpu/quad_product/window.h describes.
//
// Factorizations use its sums as they are, so every level must give the same bits. A compiler may fuse a product into
// the sum that follows it. Each product below is therefore exact, or an explicit FMA, or else runs on a CPU that has
// none to fuse into.
#pragma once

#include "cpu/simd/window_terms.h"

namespace qt::cpu {
namespace {

[[gnu::always_inline]] inline Doubles rounded_product(Doubles a, Doubles b) {
  if constexpr (Level::kHasFma) return Level::fma(a, b, Doubles{});
  return a * b;
}

// a b - rounded, exactly.
[[gnu::always_inline]] inline Doubles product_error(Doubles a, Doubles b, Doubles rounded) {
  if constexpr (Level::kHasFma) return Level::fma(a, b, -rounded);
  // Dekker (1971): each factor is split into halves of 26 bits, whose products are exact.
  constexpr double splitter = 0x1p27 + 1;
  const Doubles a_high = a * splitter - (a * splitter - a);
  const Doubles b_high = b * splitter - (b * splitter - b);
  const Doubles a_low = a - a_high;
  const Doubles b_low = b - b_high;
  return a_high * b_high - rounded + a_high * b_low + a_low * b_high + a_low * b_low;
}

// Adds x to a sum that is kept within one binade, and returns exactly what did not fit.
[[gnu::always_inline]] inline Doubles absorb(Doubles& sum, Doubles x) {
  const Doubles before = sum;
  sum += x;
  return x - (sum - before);
}

// The same for x times a power of two.
[[gnu::always_inline]] inline Doubles absorb_scaled(Doubles& sum, Doubles x, Doubles scale) {
  if constexpr (!Level::kHasFma) return absorb(sum, x * scale);
  const Doubles before = sum;
  sum = Level::fma(x, scale, sum);
  return Level::fma(x, scale, before - sum);
}

// The same for a product, where a double holds what did not fit.
[[gnu::always_inline]] inline Doubles absorb_product(Doubles& sum, Doubles a, Doubles b) {
  if constexpr (Level::kHasFma) return absorb_scaled(sum, a, b);
  const Doubles rounded = a * b;
  const Doubles rest = absorb(sum, rounded) + product_error(a, b, rounded);
  // The second turn mends a double rounding, and leaves the sum that an FMA gives.
  return absorb(sum, rest);
}

// A sum that starts here can move far either way within one binade, where its last bit is worth 2^unit. Its bits, less
// those of the start, then count units.
constexpr double offset_for(int unit) {
  double offset = kRounder;
  for (; unit < 0; ++unit) offset /= 2;
  return offset;
}

// The product of two significands, to within 2^-143: parts under 4, 2^-45.9 and 2^-93.
struct ProductParts {
  Doubles high;
  Doubles middle;
  Doubles low;
};

[[gnu::always_inline]] inline ProductParts multiply_limbs(const double* shared, const double* lanes) {
  const Doubles a[] = {splat(shared[0]), splat(shared[1]), splat(shared[2])};
  const Doubles b[] = {load<Doubles>(lanes), load<Doubles>(lanes + kLanes), load<Doubles>(lanes + 2 * int64_t{kLanes})};
  // The leading product, and so its error, is a multiple of this unit.
  constexpr double offset = offset_for(-2 * kWindowLimbBits);
  const Doubles high = rounded_product(a[0], b[0]);
  Doubles middle = product_error(a[0], b[0], high) + offset;
  Doubles low = absorb_product(middle, a[0], b[1]);
  low += absorb_product(middle, a[1], b[0]);
  low += rounded_product(a[0], b[2]) + rounded_product(a[1], b[1]) + rounded_product(a[2], b[0]);
  return {high, middle - offset, low};
}

// A sum, as counts of the three units of a RunSum.
struct Units {
  Words high;
  Words middle;
  Words low;
};
[[gnu::always_inline]] inline Units operator+(const Units& a, const Units& b) {
  return {a.high + b.high, a.middle + b.middle, a.low + b.low};
}
[[gnu::always_inline]] inline Units operator-(const Units& a, const Units& b) {
  return {a.high - b.high, a.middle - b.middle, a.low - b.low};
}

// The sum of a run of up to 32 terms, each scaled to under 4, in three parts of fixed weight:
//   `high` takes a term's high part, stays in [2^8, 2^9), and passes on at most 2^-45;
//   `middle` takes that and the middle part, stays in [2^-38, 2^-37), and passes on two remainders of at most 2^-91;
//   `low` takes those and the low part, and stays under 2^-84.
// Only `low` rounds: by 2^-137 for a term, by under 2^-141 in forming what it adds, and by 2^-135 when it is flushed.
class RunSum {
 public:
  static constexpr int64_t kTerms = 32;
  static constexpr int kUnits[] = {-44, -90, -134};

  [[gnu::always_inline]] RunSum() : high_(splat(kOffsets[0])), middle_(splat(kOffsets[1])), low_() {}

  // The power is biased, as in a double.
  [[gnu::always_inline]] void add(const ProductParts& term, Exponents power) {
    // Smaller scales are raised to this, so that no subnormal appears.
    constexpr int smallest_scale = -300;
    const Exponents biased = larger(power, Exponents{} + (kDoubleBias + smallest_scale));
    const auto scale = bits_as<Doubles>(Level::widen(biased) << kDoubleFractionBits);
    low_ += absorb_scaled(middle_, term.middle, scale) + term.low * scale;
    low_ += absorb(middle_, absorb_scaled(high_, term.high, scale));
  }

  [[gnu::always_inline]] Units flushed() const {
    return {bits_as<Words>(high_) - bits_as<Words>(splat(kOffsets[0])),
            bits_as<Words>(middle_) - bits_as<Words>(splat(kOffsets[1])),
            bits_as<Words>(low_ + kOffsets[2]) - bits_as<Words>(splat(kOffsets[2]))};
  }

 private:
  static constexpr double kOffsets[] = {offset_for(kUnits[0]), offset_for(kUnits[1]), offset_for(kUnits[2])};

  Doubles high_;
  Doubles middle_;
  Doubles low_;
};

// GCC broadcasts from memory into a whole vector, but takes half of one through a general register.
[[gnu::always_inline]] inline Exponents repeated(const int32_t* exponent) {
  return bits_as<Exponents>(splat(*exponent));
}

// Writes units * 2^top to some lanes of a term.
[[gnu::always_inline]] inline void store_units(const Units& units, Exponents top, double* limbs, int32_t* exponents) {
  // Where the last bits of the counts fall in their chunks.
  constexpr int middle_place = RunSum::kUnits[1] - RunSum::kUnits[2];
  constexpr int high_place = RunSum::kUnits[0] - RunSum::kUnits[2] - kChunkBits;
  const auto middle = bits_as<Words>(bits_as<Unsigned>(units.middle) << middle_place);
  const auto high = bits_as<Words>(bits_as<Unsigned>(units.high) << high_place);
  Words chunks[] = {units.low + (middle & kChunkMask),
                    (units.middle >> (kChunkBits - middle_place)) + (high & kChunkMask),
                    units.high >> (kChunkBits - high_place)};
  const Exponents place = store_integers(chunks, 3, limbs);
  const Exponents exponent = place < 0 ? place : place + top + RunSum::kUnits[2];
  store(exponents, top > kInfiniteExponent / 2 ? Exponents{} + kInfiniteExponent : exponent);
}

// Some lanes of a term, times 2^-top.
[[gnu::always_inline]] inline Units units_of(const double* limbs, const int32_t* exponents, Exponents top) {
  RunSum sum;
  sum.add({load<Doubles>(limbs), load<Doubles>(limbs + kLanes), load<Doubles>(limbs + 2 * int64_t{kLanes})},
          load<Exponents>(exponents) + kDoubleBias - top);
  return sum.flushed();
}

// A first pass finds each lane's largest exponent, `top`. A second scales each term by 2^-top, and adds it to its run.
// Runs whose terms are all under 2^-141 would flush nothing, and are left out. The sum is thus within
// (depth + 4) 2^-136, which is WindowTops::error_exponent().
inline WindowTops window_dot(int64_t depth, WindowTerms shared, WindowTerms lanes, WindowTerms sums, Update update) {
  constexpr int64_t run = RunSum::kTerms;
  // A term that is scaled by 2 to this power is under 2^-141.
  constexpr int negligible = -143;
  constexpr int width = kWidth<double>;
  const bool subtract = update == Update::subtract;
  WindowTops tops;
  Units totals[kLanes / width];

  for (int first = 0; first < kLanes; first += width) {
    const int32_t* exponents = lanes.exponents + first;
    Exponents run_tops[kMaxWindowDepth / run];
    Exponents top = subtract ? load<Exponents>(sums.exponents + first) : Exponents{} + kZeroExponent;
    for (int64_t begin = 0; begin < depth; begin += run) {
      const int64_t end = begin + run < depth ? begin + run : depth;
      Exponents run_top = load<Exponents>(exponents + begin * kLanes) + repeated(shared.exponents + begin);
#pragma GCC unroll 4
      for (int64_t p = begin + 1; p < end; ++p) {
        run_top = larger(run_top, load<Exponents>(exponents + p * kLanes) + repeated(shared.exponents + p));
      }
      run_tops[begin / run] = run_top;
      top = larger(top, run_top);
    }
    store(tops.top + first, top);

    const Exponents bias = kDoubleBias - top;
    // A lane whose terms are all zero needs no run.
    const Exponents least = larger(top + negligible, Exponents{} + kZeroExponent / 2);
    Units total{Words{}, Words{}, Words{}};
    for (int64_t begin = 0; begin < depth; begin += run) {
      if (!any_of(run_tops[begin / run] > least)) continue;
      const int64_t end = begin + run < depth ? begin + run : depth;
      RunSum sum;
      for (int64_t p = begin; p < end; ++p) {
        sum.add(multiply_limbs(shared.limbs + kWindowLimbs * p, lanes.limbs + kWindowLimbs * p * kLanes + first),
                load<Exponents>(exponents + p * kLanes) + repeated(shared.exponents + p) + bias);
      }
      total = total + sum.flushed();
    }
    totals[first / width] = subtract ? units_of(sums.limbs + first, sums.exponents + first, top) - total : total;
  }
  // Finishing a sum is one long chain of steps, so they go side by side.
#pragma GCC unroll 2
  for (int first = 0; first < kLanes; first += width)
    store_units(totals[first / width], load<Exponents>(tops.top + first), sums.limbs + first, sums.exponents + first);
  return tops;
}

inline void subtract_terms(int64_t count, WindowTerms from, WindowTerms terms) {
  for (int64_t e = 0; e < count; e += kWidth<double>) {
    const int64_t limb = first_limb<kLanes>(e);
    const Exponents top = larger(load<Exponents>(from.exponents + e), load<Exponents>(terms.exponents + e));
    store_units(
        units_of(from.limbs + limb, from.exponents + e, top) - units_of(terms.limbs + limb, terms.exponents + e, top),
        top, from.limbs + limb, from.exponents + e);
  }
}

}  // namespace
}  // namespace qt::cpu
