// The loops of the quad product's residue route: from quads to limbs to residues, and back.
#pragma once

#include "cpu/simd/quad.h"

namespace qt::cpu {
namespace {

// Adding this to a double under 2^51 rounds it to a whole number, which the last bits then hold.
inline constexpr double kRounder = 0x1.8p52;
inline constexpr int64_t kWordBits = int64_t{2} * kLimbBits;
inline constexpr int64_t kWordMask = (int64_t{1} << kWordBits) - 1;

// x * 2^count, truncated, modulo 2^64, for a count of any size and sign.
[[gnu::always_inline]] inline Limbs shifted(Limbs x, Words count) {
  const auto size = bits_as<Limbs>(larger(count, -count));
  const Limbs kept = bits_as<Words>(size) < 64 ? x : Limbs{};
  return count < 0 ? kept >> (size & 63) : kept << (size & 63);
}

// For whole numbers under 2^52.
[[gnu::always_inline]] inline Doubles as_doubles(Limbs x) {
  return bits_as<Doubles>(x | bits_as<Limbs>(splat(0x1p52))) - 0x1p52;
}

[[gnu::always_inline]] inline Words as_words(Doubles whole) {
  return bits_as<Words>(whole + kRounder) - bits_as<Words>(splat(kRounder));
}

inline void split(int64_t count, QuadWords quads, int limb_count, double* limbs) {
  constexpr uint64_t mask = (uint64_t{1} << kLimbBits) - 1;
  for (int64_t e = 0; e < count; e += kWidth<double>) {
    const auto top = load<Limbs>(quads.high + e);
    const auto biased = bits_as<Words>(top >> 48 & kTopExponent);
    const Words finite = biased != int64_t{kTopExponent};
    const Limbs high = finite ? (top & (kLeadingBit - 1)) | one_if(biased != 0) << 48 : Limbs{};
    const Limbs low = finite ? load<Limbs>(quads.low + e) : Limbs{};
    Words place = larger(biased, Words{} + 1) - (Quad::kBias + Quad::kFractionBits) - load<Words>(quads.units + e);
    for (int64_t j = 0; j < limb_count; j += 2, place -= kWordBits) {
      const Limbs word = shifted(low, place) | shifted(high, place + 64);
      store(limbs + j * count + e, bits_as<Limbs>(as_doubles(word & mask)) | (top & kSignBit));
      store(limbs + (j + 1) * count + e, bits_as<Limbs>(as_doubles(word >> kLimbBits & mask)) | (top & kSignBit));
    }
  }
}

// The quotient may be off by one near a half, which moves a residue at most 2 past modulus / 2.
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

// Leaves each word but the last in [0, 2^52).
[[gnu::always_inline]] inline void carry_up(Words* words, int64_t count) {
  for (int64_t j = 0; j + 1 < count; ++j) {
    words[j + 1] += words[j] >> kWordBits;
    words[j] &= kWordMask;
  }
}

inline void gather_sums(int64_t count, int64_t limb_count, const double* limbs, LongSum* sums) {
  constexpr int64_t padding = 3;  // Zero words under the lowest, so that a top word always has three below it.
  const int64_t word_count = limb_count / 2 + 1;
  for (int64_t e = 0; e < count; e += kWidth<double>) {
    Words padded[padding + kMaxSumLimbs / 2 + 1];
    Words* words = padded + padding;
    padded[0] = padded[1] = padded[2] = words[0] = Words{};
    for (int64_t j = 0; j + 1 < word_count; ++j) {
      const auto even = load<Doubles>(limbs + 2 * j * count + e);
      const auto odd = load<Doubles>(limbs + (2 * j + 1) * count + e);
      const Doubles even_high = even * 0x1p-26 + kRounder - kRounder;
      const Doubles odd_high = odd * 0x1p-26 + kRounder - kRounder;
      words[j] += as_words(even - even_high * 0x1p26) +
                  bits_as<Words>(bits_as<Limbs>(as_words(odd - odd_high * 0x1p26 + even_high)) << kLimbBits);
      words[j + 1] = as_words(odd_high);
    }
    carry_up(words, word_count);
    const Words negative = words[word_count - 1] < 0;
    for (int64_t j = 0; j < word_count; ++j) words[j] = (words[j] ^ negative) - negative;
    carry_up(words, word_count);

    // The top word that is not zero, the three under it, and whether anything is left below those.
    Words top[4] = {};
    Words index{};
    Words below{};
    Words seen{};
    for (int64_t j = 0; j < word_count; ++j) {
      const Words nonzero = words[j] != 0;
#pragma GCC unroll 4
      for (int k = 0; k < 4; ++k) top[k] = nonzero ? words[j - k] : top[k];
      index = nonzero ? Words{} + j : index;
      below = nonzero ? seen : below;
      seen |= words[j - padding];
    }
    // Moves the leading bit to place 126.
    Words place = 126 + 1023 - bits_as<Words>(bits_as<Limbs>(as_doubles(bits_as<Limbs>(top[0] | 1))) >> 52);
    const Words exponent = index * kWordBits - place;
    Limbs high{};
    Limbs low{};
#pragma GCC unroll 4
    for (int k = 0; k < 4; ++k, place -= kWordBits) {
      const auto word = bits_as<Limbs>(top[k]);
      if (k < 3) high |= shifted(word, place - 64);
      if (k > 0) low |= shifted(word, place);
      if (k > 1) below |= bits_as<Words>(shifted(word, place + 64));
    }
    // The last word may lie wholly under those 64 lost bits.
    below |= place < -kWordBits - 64 ? top[3] : Words{};
    low |= one_if(below != 0);
    for (int lane = 0; lane < kWidth<double>; ++lane) {
      sums[e + lane] = {Uint128{high[lane]} << 64 | low[lane], static_cast<int>(exponent[lane]), negative[lane] != 0};
    }
  }
}

}  // namespace
}  // namespace qt::cpu
