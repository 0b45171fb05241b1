// The loops of the quad product's residue route: from quads to limbs to residues, and back.
#pragma once

#include "cpu/simd/quad.h"

namespace qt::cpu {
namespace {

// A chunk is two limbs in one 64-bit integer, which leaves room for a carry and a sign.
inline constexpr int64_t kChunkBits = int64_t{2} * kLimbBits;
inline constexpr int64_t kChunkMask = (int64_t{1} << kChunkBits) - 1;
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

// Calls put(i, e, sums) with each vector of weights * rows, a product of few terms.
template <class Put>
[[gnu::always_inline]] inline void for_each_sum(int64_t count, Matrix<const double> weights, const double* rows,
                                                const Put& put) {
  constexpr int ways = 4;
  for (int64_t e = 0; e < count; e += ways * kWidth<double>) {
    for (int64_t i = 0; i < weights.rows; i += 2) {
      // An odd last row is made twice.
      const int64_t pair[2] = {i, i + 1 < weights.rows ? i + 1 : i};
      Doubles sums[2 * ways] = {};
      for (int64_t p = 0; p < weights.columns; ++p) {
#pragma GCC unroll 8
        for (int t = 0; t < 2 * ways; ++t) {
          sums[t] += load<Doubles>(rows + p * count + e + t % ways * kWidth<double>) *
                     weights.data[pair[t / ways] * weights.row_stride + p];
        }
      }
#pragma GCC unroll 8
      for (int t = 0; t < 2 * ways; ++t) put(pair[t / ways], e + t % ways * kWidth<double>, sums[t]);
    }
  }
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

// Leaves each chunk but the last in [0, 2^52).
[[gnu::always_inline]] inline void carry_up(Words* chunks, int64_t count) {
  for (int64_t j = 0; j + 1 < count; ++j) {
    chunks[j + 1] += chunks[j] >> kChunkBits;
    chunks[j] &= kChunkMask;
  }
}

// Joins limbs, which overlap and have signs of their own, into one integer, and keeps its leading bits.
inline void gather_sums(int64_t count, int64_t limb_count, const double* limbs, LongSum* sums) {
  // The top chunk may hold a single bit, so it takes three more to fill a LongSum.
  constexpr int kept_chunks = 4;
  constexpr int64_t padding = kept_chunks - 1;  // Zeros under the lowest chunk, so that there are always that many.
  const int64_t chunk_count = limb_count / 2 + 1;
  for (int64_t e = 0; e < count; e += kWidth<double>) {
    Words padded[padding + kMaxSumLimbs / 2 + 1];
    Words* chunks = padded + padding;
    padded[0] = padded[1] = padded[2] = chunks[0] = Words{};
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
    carry_up(chunks, chunk_count);
    // The last chunk now has the sign of the whole. Negating each chunk and carrying again gives the magnitude.
    const Words negative = chunks[chunk_count - 1] < 0;
    for (int64_t j = 0; j < chunk_count; ++j) chunks[j] = (chunks[j] ^ negative) - negative;
    carry_up(chunks, chunk_count);

    // The top chunk that is not zero, the three under it, and whether anything is left below those.
    Words top[kept_chunks] = {};
    Words index{};
    Words below{};
    Words seen{};
    for (int64_t j = 0; j < chunk_count; ++j) {
      const Words nonzero = chunks[j] != 0;
#pragma GCC unroll 4
      for (int k = 0; k < kept_chunks; ++k) top[k] = nonzero ? chunks[j - k] : top[k];
      index = nonzero ? Words{} + j : index;
      below = nonzero ? seen : below;
      seen |= chunks[j - padding];
    }
    // The top chunk is shifted by `place`, which its exponent as a double gives, and each other by a chunk less.
    Words place = LongSum::kTopPlace + kDoubleBias -
                  bits_as<Words>(bits_as<Unsigned>(as_doubles(bits_as<Unsigned>(top[0] | 1))) >> kDoubleFractionBits);
    const Words exponent = index * kChunkBits - place;
    Unsigned high{};
    Unsigned low{};
#pragma GCC unroll 4
    for (int k = 0; k < kept_chunks; ++k, place -= kChunkBits) {
      const auto chunk = bits_as<Unsigned>(top[k]);
      // Only these chunks can reach the high word, the low word, and the 64 bits that are lost under it.
      if (k < 3) high |= shifted(chunk, place - 64);
      if (k > 0) low |= shifted(chunk, place);
      if (k > 1) below |= bits_as<Words>(shifted(chunk, place + 64));
    }
    // The last chunk may lie wholly under those 64 lost bits.
    below |= place < -kChunkBits - 64 ? top[kept_chunks - 1] : Words{};
    low |= one_if(below != 0);
    for (int lane = 0; lane < kWidth<double>; ++lane) {
      sums[e + lane] = {Uint128{high[lane]} << 64 | low[lane], static_cast<int>(exponent[lane]), negative[lane] != 0};
    }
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
