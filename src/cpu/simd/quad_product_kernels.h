// The SIMD loops of cpu/quad_product. window.h, residues.h and residue_gemm.h have their source.
#pragma once

#include <cstdint>

#include "cpu/matrix.h"
#include "cpu/simd/long_sum.h"

namespace qt::cpu {

// The window dot makes this many sums at once, on every level.
constexpr int kLanes = 8;

// A quad as (limb 0 + limb 1 + limb 2) * 2^exponent, with 53, 52 and 8 bits in the limbs.
constexpr int kWindowLimbs = 3;
struct WindowTerms {
  const double* limbs;
  const int32_t* exponents;
};

// Lane i sums to (high * 2^kHighUnit + middle * 2^kMiddleUnit + low * 2^kLowUnit) * 2^top, where no term reaches
// 2^(top + 2).
struct WindowSums {
  static constexpr int kHighUnit = -44;
  static constexpr int kMiddleUnit = -90;
  static constexpr int kLowUnit = -134;

  int64_t high[kLanes];
  int64_t middle[kLanes];
  int64_t low[kLanes];
  int32_t top[kLanes];

  // A lane's error is under 2 to this power. window.h derives the bound, (depth + 4) 2^(top - 136).
  int error_exponent(int lane, int64_t depth) const { return top[lane] - 136 + 64 - __builtin_clzll(depth + 4); }
};

// The loop keeps an exponent for each run of terms on its stack, so the depth has a limit.
constexpr int64_t kMaxWindowDepth = 1 << 16;

// Adding this to a double under 2^51 rounds it to a whole number, which the last bits then hold.
constexpr double kRounder = 0x1.8p52;
constexpr int64_t kFloatsPerCacheLine = 64 / sizeof(float);

// Long integers are cut into limbs of this many bits, held in doubles. A limb times a residue is then exact.
constexpr int kLimbBits = 26;
// Enough for the product of the most moduli that a ResidueBasis has.
constexpr int kMaxSumLimbs = 38;

// The two words of some quads, and for each the exponent of the last bit to keep.
struct QuadWords {
  const uint64_t* high;
  const uint64_t* low;
  const int64_t* units;
};

struct Moduli {
  const double* values;
  const double* inverses;
};

struct Modulus {
  double value;
  float factors[2];  // Two primes under 2^12.
};

// Adds sign * A B to a packed tile of residues, or to zero if it is not to accumulate. A sign of 0 does nothing.
struct PatchUpdate {
  float* patch;
  double sign;
  bool accumulate;
};

// Each count is a multiple of four vectors of doubles. Limb j of entry e is limbs[j * count + e].
struct ResidueKernels {
  // The signed limbs of each quad / 2^unit, truncated, and one more if their number is odd. Inf and NaN give zero.
  void (*split)(int64_t count, QuadWords quads, int limb_count, double* limbs);
  // Row i of weights * limbs, which is whole and under 2^53, to its centred residues at residues + i * stride.
  void (*reduce)(int64_t count, Matrix<const double> weights, const double* limbs, Moduli moduli, float* residues,
                 int64_t stride);
  void (*widen)(int64_t count, const float* residues, double* out);
  // out = weights * rows.
  void (*combine)(int64_t count, Matrix<const double> weights, const double* rows, double* out);
  // From an even number of signed limbs, each under 2^53.
  void (*gather_sums)(int64_t count, int64_t limb_count, const double* limbs, LongSum* sums);
};

// Products of residues: in doubles, or in 16-bit integers for each factor of the modulus.
struct ResidueGemm {
  bool by_factors;  // If so, a product comes out multiplied by the sum of the two factors.
  int tile_rows;
  int tile_columns;
  int block_columns;
  int packed_bytes;  // For each residue.
  // From a strip of x + sign * y, depth outermost, to the operand of tile(). The depth is a multiple of 16.
  void (*pack)(int64_t count, const float* x, const float* y, double sign, const Modulus& modulus, void* out);
  // The patches get centred residues.
  void (*tile)(int64_t depth, const void* a, const void* b, const Modulus& modulus, const PatchUpdate (&updates)[2]);
};

struct QuadProductKernels {
  // `shared` has one term for each step of depth, and `lanes` has kLanes, limb by limb.
  void (*window_dot)(int64_t depth, WindowTerms shared, WindowTerms lanes, WindowSums& sums);
  ResidueKernels residues;
  ResidueGemm residue_gemm;
};

const QuadProductKernels& quad_product_kernels();

}  // namespace qt::cpu
