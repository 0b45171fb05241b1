#include "cpu/simd/simd.h"

#ifdef QT_X86_LEVELS

#include <immintrin.h>

#include <cstring>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma")
#endif

namespace qt::cpu {
namespace {

// From intrinsics, GCC would regroup the additions and run out of registers.
struct IntegerPairs {
  [[gnu::always_inline]] static __m256 step(__m256 sum, const float* a, const float* b) {
    __m256 products;
    asm("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
        : "+x"(sum), "=&x"(products)
        : "x"(_mm256_set1_ps(*a)), "x"(_mm256_loadu_ps(b)));
    return sum;
  }
  static __m256d load_as_doubles(const int32_t* from) {
    return _mm256_cvtepi32_pd(_mm_load_si128(reinterpret_cast<const __m128i*>(from)));
  }
};

struct Level {
  static constexpr std::string_view kName = "avx2";
  using ResidueStep = IntegerPairs;
  static constexpr int kBytes = 32;
  static constexpr int kTileRows = 6;
  static constexpr int kTileVectors = 2;
  static constexpr int kBlockTiles = 12;
  static constexpr bool kHasFma = true;
  static __m256d fma(__m256d a, __m256d b, __m256d c) { return _mm256_fmadd_pd(a, b, c); }
  static __m256 sqrt(__m256 x) { return _mm256_sqrt_ps(x); }
  static __m256d sqrt(__m256d x) { return _mm256_sqrt_pd(x); }
  static __m256i widen(VectorType<int32_t, kBytes / 2>::Type x) {
    return _mm256_cvtepu32_epi64(reinterpret_cast<__m128i>(x));
  }
  static __m256d widen(__m128 x) { return _mm256_cvtps_pd(x); }
  template <class V>
  static V multiply_halves(V a, V b) {
    return reinterpret_cast<V>(_mm256_mul_epu32(reinterpret_cast<__m256i>(a), reinterpret_cast<__m256i>(b)));
  }
  template <class V>
  static bool any_negative(V x) {
    return _mm256_movemask_pd(reinterpret_cast<__m256d>(x)) != 0;
  }
};

}  // namespace
}  // namespace qt::cpu

#include "cpu/simd/table.h"

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const qt::cpu::SimdKernels& qt::cpu::avx2_kernels() { return kTable; }

#endif
