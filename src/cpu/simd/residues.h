// The loops of the quad product's residue route: from quads to limbs to residues, and back.
#pragma once

#include "cpu/simd/window_terms.h"

namespace qt::cpu {
namespace {

static_assert(kChunkBits == int64_t{2} * kLimbBits);
inline constexpr double kLimbBase = 1 << kLimbBits;

// x * 2^count, truncated, modulo 2^64, for a count of any size and sign.
[[gnu::always_inline]] inline Unsigned shifted(Unsigned x, Words count) {
  const auto size = bits_as<Unsigned>(larger(count, -count));
  const Unsigned kept = bits_as<Words>(size) < 64 ? x : Unsigned{};
  return count < 0 ? kept >> (size & kShiftMask) : kept << (size & kShiftMask);
}

// For whole numbers under 2^51 in magnitude.
[[gnu::always_inline]] inline Words as_words(Doubles whole) {
  return bits_as<Words>(whole + kRounder) - bits_as<Words>(splat(kRounder));
}

inline void split(int64_t count, QuadWords quads, int limb_count, double* limbs) {
  constexpr uint64_t mask = (uint64_t{1} << kLimbBits) - 1;
  for (int64_t e = 0; e < count; e += kWidth<double>) {
    const auto top = load<Unsigned>(quads.high + e);
    const auto biased = bits_as<Words>(biased_exponent(top));
    const Words finite = biased != int64_t{kTopExponent};
    const Unsigned high = finite ? (top & kHighFractionMask) | one_if(biased != 0) << kHighFractionBits : Unsigned{};
    const Unsigned low = finite ? load<Unsigned>(quads.low + e) : Unsigned{};
    // Where the last bit of the significand falls in the chunk that is being cut. A subnormal is scaled as if its
    // biased exponent were 1.
    Words place = larger(biased, Words{} + 1) - (Quad::kBias + Quad::kFractionBits) - load<Words>(quads.units + e);
    for (int64_t j = 0; j < limb_count; j += 2, place -= kChunkBits) {
      const Unsigned chunk = shifted(low, place) | shifted(high, place + 64);
      store(limbs + j * count + e, bits_as<Unsigned>(as_doubles(chunk & mask)) | (top & kSignBit));
      store(limbs + (j + 1) * count + e, bits_as<Unsigned>(as_doubles(chunk >> kLimbBits & mask)) | (top & kSignBit));
    }
  }
}

// The residue nearest to zero. The quotient may be off by one near a half, which moves a residue at most 2
// past modulus / 2.
[[gnu::always_inline]] inline Doubles centred(Doubles whole, double modulus, double inverse) {
  return whole - (whole * inverse + kRounder - kRounder) * modulus;
}

[[gnu::always_inline]] inline Doubles load_residues(const float* from) { return Level::widen(load<Floats>(from)); }

[[gnu::always_inline]] inline void store_residues(float* to, Doubles residues) {
  store(to, __builtin_convertvector(residues, Floats));
}

// Calls put(i, e, sums) with each vector of weights * rows, a product of few terms, for that many i from `first` on.
template <int Rows, class Put>
[[gnu::always_inline]] inline void for_each_sum(int64_t count, Matrix<const double> weights, int64_t first,
                                                const double* rows, const Put& put) {
  constexpr int ways = 4;
  const double* own = weights.data + first * weights.row_stride;
  for (int64_t e = 0; e < count; e += ways * kWidth<double>) {
    Doubles sums[Rows * ways];
#pragma GCC unroll 12
    for (int t = 0; t < Rows * ways; ++t) sums[t] = Doubles{};
    for (int64_t p = 0; p < weights.columns; ++p) {
#pragma GCC unroll 12
      for (int t = 0; t < Rows * ways; ++t)
        sums[t] +=
            load<Doubles>(rows + p * count + e + t / Rows * kWidth<double>) * own[t % Rows * weights.row_stride + p];
    }
#pragma GCC unroll 12
    for (int t = 0; t < Rows * ways; ++t)
      put(first + t / ways, e + t % ways * kWidth<double>, sums[t % ways * Rows + t / ways]);
  }
}

// The same for every i. Three at a time fill the registers of AVX2.
template <class Put>
[[gnu::always_inline]] inline void for_each_sum(int64_t count, Matrix<const double> weights, const double* rows,
                                                const Put& put) {
  int64_t i = 0;
  for (; i + 3 <= weights.rows; i += 3) for_each_sum<3>(count, weights, i, rows, put);
  for (; i < weights.rows; ++i) for_each_sum<1>(count, weights, i, rows, put);
}

inline void combine(int64_t count, Matrix<const double> weights, const double* rows, double* out) {
  for_each_sum(count, weights, rows, [=](int64_t i, int64_t e, Doubles sums) { store(out + i * count + e, sums); });
}

inline void reduce(int64_t count, Matrix<const double> weights, const double* limbs, Moduli moduli, float* residues,
                   int64_t stride) {
  for_each_sum(count, weights, limbs, [=](int64_t i, int64_t e, Doubles sums) {
    store_residues(residues + i * stride + e, centred(sums, moduli.values[i], moduli.inverses[i]));
  });
}

inline void widen_residues(int64_t count, const float* residues, double* out) {
#pragma GCC unroll 4
  for (int64_t e = 0; e < count; e += kWidth<double>) store(out + e, load_residues(residues + e));
}

// Joins limbs, which overlap and have signs of their own, into one integer, and keeps its leading bits.
inline void gather_sums(int64_t count, int64_t limb_count, const double* limbs, WindowTerms sums) {
  const int64_t chunk_count = limb_count / 2 + 1;
  for (int64_t e = 0; e < count; e += kWidth<double>) {
    Words chunks[kMaxSumLimbs / 2 + 1];
    chunks[0] = Words{};
    for (int64_t j = 0; j + 1 < chunk_count; ++j) {
      // Each limb is cut at 26 bits. The top of the even one joins the odd one, whose own top starts the next chunk.
      const auto even = load<Doubles>(limbs + 2 * j * count + e);
      const auto odd = load<Doubles>(limbs + (2 * j + 1) * count + e);
      const Doubles even_high = even * (1 / kLimbBase) + kRounder - kRounder;
      const Doubles odd_high = odd * (1 / kLimbBase) + kRounder - kRounder;
      chunks[j] += as_words(even - even_high * kLimbBase) +
                   bits_as<Words>(bits_as<Unsigned>(as_words(odd - odd_high * kLimbBase + even_high)) << kLimbBits);
      chunks[j + 1] = as_words(odd_high);
    }
    store(sums.exponents + e, store_integers(chunks, chunk_count, sums.limbs + first_limb<kLanes>(e)));
  }
}

constexpr ResidueKernels residue_table() {
  ResidueKernels table{};
  table.split = split;
  table.reduce = reduce;
  table.widen = widen_residues;
  table.combine = combine;
  table.gather_sums = gather_sums;
  return table;
}

}  // namespace
}  // namespace qt::cpu
