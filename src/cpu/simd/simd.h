// The loops that are compiled once for each CPU level, and the choice among the levels.
#pragma once

#include <cmath>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cpu/matrix.h"
#include "cpu/simd/long_sum.h"
#include "cpu/simd/shuffle.h"
#include "number/quad.h"

// GCC on Windows does not align the stack for the spills of AVX registers.
#if defined(__x86_64__) && (defined(__clang__) || !defined(_WIN32))
#define QT_X86_LEVELS
#if __GNUC__ >= 11 || __clang_major__ >= 14
#define QT_AVX512_EXTENSIONS
#endif
#endif

namespace qt::cpu {

constexpr int64_t kSubstitutionRows = 32;

template <class T>
struct GemmKernel {
  int tile_rows;
  int tile_columns;
  int vector_columns;
  int block_depth;    // So that a strip of A stays in the first cache,
  int block_columns;  // and a block of B in the second.
  // C = scale A B, or C += that, on one tile. For tile[0], A is a packed strip, depth outermost. For tile[1], its rows
  // are contiguous. Loop i of each makes only the first i + 1 vectors of each row.
  void (*tile[2][3])(int64_t depth, const T* a, int64_t a_stride, const T* b, int64_t b_stride, T* c, int64_t c_stride,
                     T scale, bool accumulate);
  // Strips of `width` elements from each of `depth` runs, which are `stride` apart, for as many as are whole.
  void (*pack)(T* packed, const T* source, int64_t stride, int64_t depth, int64_t strips, int64_t width);
  T (*dot)(int64_t count, const T* x, const T* y);
  void (*axpy)(int64_t count, T scale, const T* x, T* y);
  // Solves with a lower triangle of at most kSubstitutionRows, in place. The rows of B are contiguous.
  void (*substitute)(Matrix<const T> a, bool unit, Matrix<T> b);
};

// The constants of one step of Adam.
template <class T>
struct AdamStep {
  T sign;
  T decay;
  T shrink;
  T fresh_average;
  T kept_square;
  T fresh_square;
  T correction;
  T eps;
  T rate;
};

// Elementwise loops on float and double.
template <class T>
struct FloatKernels {
  void (*exp)(int64_t count, const T* x, T* y);
  void (*tanh)(int64_t count, const T* x, T* y);
  void (*sigmoid)(int64_t count, const T* x, T* y);
  void (*softmax)(int64_t count, const T* x, T* y, bool logarithmic);
  // Turns pairs of uniform draws into normal ones. The count is a multiple of 16.
  void (*box_muller)(int64_t count, T* first, T* second, T mean, T deviation);
  // Takes whole vectors only, and returns how many elements that is.
  int64_t (*adam)(int64_t count, const AdamStep<T>& step, T* values, const T* grads, T* average, T* square);
};

struct HalfKernels {
  void (*narrow)(int64_t count, const float* x, uint16_t* y);
  void (*widen)(int64_t count, const uint16_t* x, float* y);
};

using QuadLoop = void (*)(int64_t count, const Quad* a, const Quad* b, Quad* out);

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

struct SimdKernels {
  std::string_view level;
  GemmKernel<float> gemm_float;
  GemmKernel<double> gemm_double;
  GemmKernel<uint64_t> gemm_integer;
  FloatKernels<float> floats;
  FloatKernels<double> doubles;
  HalfKernels float16;
  HalfKernels bfloat16;
  double (*sum_floats)(int64_t count, const float* x);
  void (*add_rows)(Matrix<const float> x, double* totals);  // The rows are contiguous, and are added in order.
  QuadLoop add_quads;
  QuadLoop subtract_quads;
  QuadLoop multiply_quads;
  // Returns row . x, and adds scale * row to y: both halves of a symmetric product in one pass.
  double (*dot_axpy)(int64_t count, const double* row, const double* x, double scale, double* y);

  // `shared` has one term for each step of depth, and `lanes` has kLanes, limb by limb.
  void (*window_dot)(int64_t depth, WindowTerms shared, WindowTerms lanes, WindowSums& sums);
  ResidueKernels residues;
  ResidueGemm residue_gemm;
  // Each float of A and B is in fact two bfloat16 numbers, from two steps of depth. Few CPUs have this.
  const GemmKernel<float>* gemm_bfloat16;
};

// The best level of this CPU, unless the environment variable QUADTORCH_CPU names another.
const SimdKernels& simd();
template <class T>
const GemmKernel<T>& gemm_kernel() {
  if constexpr (std::is_same_v<T, float>) {
    return simd().gemm_float;
  } else if constexpr (std::is_same_v<T, double>) {
    return simd().gemm_double;
  } else {
    return simd().gemm_integer;
  }
}

template <class T>
const FloatKernels<T>& float_kernels() {
  if constexpr (std::is_same_v<T, float>) {
    return simd().floats;
  } else {
    return simd().doubles;
  }
}

// The levels that this CPU can run, best last.
std::vector<std::string> cpu_levels();
void set_cpu_level(std::string_view level);

const SimdKernels& plain_kernels();
const SimdKernels& avx2_kernels();
const SimdKernels& avx512_kernels();
const SimdKernels& avx512_vnni_kernels();
const SimdKernels& avx512_bf16_kernels();

}  // namespace qt::cpu
