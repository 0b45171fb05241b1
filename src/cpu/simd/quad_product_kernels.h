// The SIMD loops of cpu/quad_product. window.h, residues.h and residue_gemm.h have their source.
#pragma once

#include <cstdint>

#include "cpu/gemm/gemm.h"

namespace qt::cpu {

// The window dot makes this many sums at once, on every level.
constexpr int kLanes = 8;

// A number as (limb 0 + limb 1 + limb 2) * 2^exponent. The first limb is in [1, 2), and each has the next 48 bits of
// the fraction, and the number's sign. A quad leaves the last 32 bits zero. In a sum, the very last is sticky.
constexpr int kWindowLimbs = 3;
constexpr int kWindowLimbBits = 48;
constexpr double kWindowLimbLeads[] = {1, 0x1p-48, 0x1p-96};  // The bit above each limb's 48.
struct WindowTerms {
  double* limbs;
  int32_t* exponents;
};
// Where a number's limbs start, if the terms have that many lanes and it is counted through them all.
template <int64_t Lanes>
constexpr int64_t first_limb(uint64_t index) {
  return static_cast<int64_t>(index / Lanes * Lanes * kWindowLimbs + index % Lanes);
}
// The exponent of a zero is so low that its term is never the largest. Inf and NaN have limbs of zero too, and an
// exponent so high that their term always is. A sum that meets one gets that exponent.
constexpr int32_t kZeroExponent = -(1 << 20);
constexpr int32_t kInfiniteExponent = 1 << 22;

constexpr int kGuardBits = kWindowLimbs * kWindowLimbBits - Quad::kFractionBits;

// No term of a lane reached 2^(top + 2).
struct WindowTops {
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
  // From an even number of signed limbs, each under 2^53, to terms of kLanes sums.
  void (*gather_sums)(int64_t count, int64_t limb_count, const double* limbs, WindowTerms sums);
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
  // Writes the dot products to one term of sums, or subtracts them from it. `shared` has one term for each step of
  // depth, and `lanes` has kLanes, limb by limb. The depth is at most kMaxWindowDepth.
  WindowTops (*window_dot)(int64_t depth, WindowTerms shared, WindowTerms lanes, WindowTerms sums, Update update);
  // Subtracts each of the terms from its partner, as accurately. The count of numbers is a multiple of kLanes.
  void (*subtract)(int64_t count, WindowTerms from, WindowTerms terms);
  // Between kLanes quads and one term, as Unpacked has it. They give up unless every number is normal or zero. If the
  // guards are null, pack() rounds, and then leaves the rounded values in the term too.
  bool (*unpack)(const Quad* quads, const uint32_t* guards, int64_t stride, WindowTerms to);
  bool (*pack)(WindowTerms from, Quad* quads, uint32_t* guards, int64_t stride);
  ResidueKernels residues;
  ResidueGemm residue_gemm;
};

const QuadProductKernels& quad_product_kernels();

}  // namespace qt::cpu
