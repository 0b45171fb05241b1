// What every CPU has: SSE2 on x86-64, and NEON on Arm.
#include "cpu/simd/simd.h"

namespace qt::cpu {
namespace {

struct Level {
  static constexpr std::string_view kName = "plain";
  using Doubles = VectorType<double, 16>::Type;
  using Words = VectorType<int64_t, 16>::Type;
  using ResidueStep = void;
  static constexpr int kBytes = 16;
#ifdef __aarch64__
  // NEON has 32 registers, where SSE2 has 16.
  static constexpr int kTileRows = 8;
  static constexpr int kTileVectors = 3;
#else
  static constexpr int kTileRows = 6;
  static constexpr int kTileVectors = 2;
#endif
  static constexpr int kBlockTiles = 24;
#if defined(__FP_FAST_FMA) || defined(__FMA__) || defined(__aarch64__)
  static constexpr bool kHasFma = true;
#else
  static constexpr bool kHasFma = false;
#endif
  static Doubles fma(Doubles a, Doubles b, Doubles c) {
    return Doubles{__builtin_fma(a[0], b[0], c[0]), __builtin_fma(a[1], b[1], c[1])};
  }
  template <class V>
  static V sqrt(V x) {
    for (size_t i = 0; i < sizeof x / sizeof x[0]; ++i) x[i] = std::sqrt(x[i]);
    return x;
  }
  static Words widen(VectorType<int32_t, 8>::Type x) { return __builtin_convertvector(x, Words); }
  static Doubles widen(VectorType<float, 8>::Type x) { return __builtin_convertvector(x, Doubles); }
  template <class V>
  static V multiply_halves(V a, V b) {
    return a * b;
  }
  template <class V>
  static bool any_negative(V x) {
    return (x[0] | x[1]) >> 63 != 0;
  }
};

}  // namespace
}  // namespace qt::cpu

#include "cpu/simd/table.h"

const qt::cpu::SimdKernels& qt::cpu::plain_kernels() { return kTable; }
