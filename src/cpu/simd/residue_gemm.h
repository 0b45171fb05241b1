// The products of the quad product's residue route, which are most of its time.
//
// In doubles, a modulus takes one product. In 16-bit integers it takes two, one for each of its factors p and q, but
// a CPU that multiplies pairs of them makes each four times as fast. If s and t are those products, q s + p t is
// congruent to (p + q) times the whole one, modulo both factors and so modulo p q.
#pragma once

#include "cpu/simd/products.h"
#include "cpu/simd/residues.h"

namespace qt::cpu {
namespace {

// The vectors of sums in one tile.
inline constexpr int kTileCount = Level::kTileRows * Level::kTileVectors;

template <int Vectors>
[[gnu::always_inline]] inline void prefetch_patches(const PatchUpdate (&updates)[2]) {
  for (const PatchUpdate& update : updates) {
#pragma GCC unroll 32
    for (int64_t e = 0; e < Vectors * kWidth<double>; e += kFloatsPerCacheLine)
      __builtin_prefetch(update.patch + e, 1, 2);
  }
}

template <int Vectors>
[[gnu::always_inline]] inline void update_patches(const PatchUpdate (&updates)[2], double modulus,
                                                  const Doubles (&sums)[Vectors]) {
  constexpr int64_t width = kWidth<double>;
  const double inverse = 1 / modulus;
  for (const auto [patch, sign, accumulate] : updates) {
    if (sign == 0) continue;
#pragma GCC unroll 24
    for (int t = 0; t < Vectors; ++t) {
      const Doubles before = accumulate ? load_residues(patch + t * width) : Doubles{};
      store_residues(patch + t * width, centred(before + sums[t] * sign, modulus, inverse));
    }
  }
}

inline void pack_doubles(int64_t count, const float* x, const float* y, double sign, const Modulus& modulus,
                         void* out) {
  auto* packed = static_cast<double*>(out);
  if (sign == 0) return widen_residues(count, x, packed);
  const double value = modulus.value;
  const double inverse = 1 / value;
#pragma GCC unroll 4
  for (int64_t e = 0; e < count; e += kWidth<double>)
    store(packed + e, centred(load_residues(x + e) + load_residues(y + e) * sign, value, inverse));
}

inline void tile_of_doubles(int64_t depth, const void* a, const void* b, const Modulus& modulus,
                            const PatchUpdate (&updates)[2]) {
  prefetch_patches<kTileCount>(updates);
  Doubles sums[kTileCount];
  sum_products<double, MultiplyAdd<double>, Level::kTileVectors, true>(depth, static_cast<const double*>(a), 0,
                                                                       static_cast<const double*>(b),
                                                                       Level::kTileVectors * kWidth<double>, sums);
  update_patches(updates, modulus.value, sums);
}

// A word pairs a step from the first half of the depth with one from the second. All the words of the first factor
// come before those of the second. Every value here is whole and under 2^24, so floats hold it.
inline void pack_pairs(int64_t count, const float* x, const float* y, double sign, const Modulus& modulus, void* out) {
  // As kRounder, for floats. The last bits of the sum are the whole number in two's complement.
  constexpr float rounder = 0x1.8p23F;
  constexpr int half_word_bits = 16;
  constexpr uint32_t half_word_mask = (1 << half_word_bits) - 1;
  const int64_t half = count / 2;
  const auto scale = static_cast<float>(sign);
  const float factors[] = {modulus.factors[0], modulus.factors[1]};
  const float inverses[] = {1 / factors[0], 1 / factors[1]};
  for (int64_t e = 0; e < half; e += kWidth<float>) {
    const auto early = load<Vector<float>>(x + e) + load<Vector<float>>(y + e) * scale;
    const auto late = load<Vector<float>>(x + half + e) + load<Vector<float>>(y + half + e) * scale;
#pragma GCC unroll 2
    for (int f = 0; f < 2; ++f) {
      const Vector<float> low = early - (early * inverses[f] + rounder - rounder) * factors[f];
      const Vector<float> high = late - (late * inverses[f] + rounder - rounder) * factors[f];
      store(static_cast<uint32_t*>(out) + f * half + e,
            (bits_as<Vector<uint32_t>>(low + rounder) & half_word_mask) | bits_as<Vector<uint32_t>>(high + rounder)
                                                                              << half_word_bits);
    }
  }
}

// The words and their sums are typed as floats, which only the Step's instructions read, and this is a function of its
// own. Otherwise GCC spills the sums in every turn of the loop.
template <class Step>
[[gnu::noinline]] void sum_pairs(int64_t steps, const float* a, const float* b, Vector<float>* out) {
  Vector<float> sums[kTileCount];
  sum_products<float, Step, Level::kTileVectors, true>(steps, a, 0, b, Level::kTileVectors * kWidth<float>, sums);
#pragma GCC unroll 32
  for (int t = 0; t < kTileCount; ++t) out[t] = sums[t];
}

// A factor is under 2^12, so its centred residues are under 2^11, and kResidueDepth products of them fit an int32.
template <class Step>
void tile_of_pairs(int64_t depth, const void* a, const void* b, const Modulus& modulus,
                   const PatchUpdate (&updates)[2]) {
  const int64_t steps = depth / 2;
  prefetch_patches<2 * kTileCount>(updates);
  Vector<float> sums[2 * kTileCount];
  for (int64_t f = 0; f < 2; ++f) {
    sum_pairs<Step>(steps, static_cast<const float*>(a) + f * steps * Level::kTileRows,
                    static_cast<const float*>(b) + f * steps * Level::kTileVectors * kWidth<float>,
                    sums + f * kTileCount);
  }
  const auto* by_p = reinterpret_cast<const int32_t*>(sums);
  const auto* by_q = reinterpret_cast<const int32_t*>(sums + kTileCount);
  const double p = modulus.factors[0];
  const double q = modulus.factors[1];
  Doubles joined[2 * kTileCount];
#pragma GCC unroll 4
  for (int t = 0; t < 2 * kTileCount; ++t) {
    joined[t] =
        Step::load_as_doubles(by_p + t * kWidth<double>) * q + Step::load_as_doubles(by_q + t * kWidth<double>) * p;
  }
  update_patches(updates, modulus.value, joined);
}

// The Step multiplies pairs of integers, or is void.
template <class Step>
constexpr ResidueGemm residue_gemm_table() {
  ResidueGemm table{};
  if constexpr (std::is_void_v<Step>) {
    table.tile_columns = Level::kTileVectors * kWidth<double>;
    table.packed_bytes = sizeof(double);
    table.pack = pack_doubles;
    table.tile = tile_of_doubles;
  } else {
    table.by_factors = true;
    table.tile_columns = Level::kTileVectors * kWidth<int32_t>;
    table.packed_bytes = 2 * sizeof(int16_t);
    table.pack = pack_pairs;
    table.tile = tile_of_pairs<Step>;
  }
  table.tile_rows = Level::kTileRows;
  table.block_columns = Level::kBlockTiles * table.tile_columns;
  return table;
}

}  // namespace
}  // namespace qt::cpu
