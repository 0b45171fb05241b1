#include "cpu/simd/simd.h"

#ifdef QT_X86_LEVELS

#include <immintrin.h>

#include <cstring>

#ifdef __clang__
#pragma clang attribute push(__attribute__((target("avx2,fma,avx512f,avx512dq,avx512vl"))), apply_to = function)
#else
#pragma GCC push_options
#pragma GCC target("avx2,fma,avx512f,avx512dq,avx512vl")
#endif

namespace qt::cpu {
namespace {

struct Level {
  static constexpr std::string_view kName = "avx512";
  using ResidueStep = void;  // Without VNNI, pairs are only twice as fast as doubles.
  static constexpr int kBytes = 64;
  static constexpr int kTileRows = 8;
  static constexpr int kTileVectors = 3;
  static constexpr int kBlockTiles = 11;
  static constexpr bool kHasFma = true;
  static __m512d fma(__m512d a, __m512d b, __m512d c) { return _mm512_fmadd_pd(a, b, c); }
  static __m512 sqrt(__m512 x) { return _mm512_maskz_sqrt_ps(0xffff, x); }
  static __m512d sqrt(__m512d x) { return _mm512_maskz_sqrt_pd(0xff, x); }
  static __m512i widen(VectorType<int32_t, kBytes / 2>::Type x) {
    return _mm512_maskz_cvtepu32_epi64(0xff, reinterpret_cast<__m256i>(x));
  }
  static __m512d widen(__m256 x) { return _mm512_maskz_cvtps_pd(0xff, x); }
  // The product of the low 32 bits of each lane.
  template <class V>
  static V multiply_halves(V a, V b) {
    return reinterpret_cast<V>(
        _mm512_maskz_mul_epu32(0xff, reinterpret_cast<__m512i>(a), reinterpret_cast<__m512i>(b)));
  }
  template <class V>
  static bool any_negative(V x) {
    return _mm512_movepi64_mask(reinterpret_cast<__m512i>(x)) != 0;
  }
};

}  // namespace
}  // namespace qt::cpu

#include "cpu/simd/table.h"

#ifdef QT_AVX512_EXTENSIONS
namespace qt::cpu {
namespace {

// Each extension is one instruction. As assembly it needs no target of its own, so the other loops are shared.
struct IntegerPairs {
  [[gnu::always_inline]] static Vector<float> step(Vector<float> sum, const float* a, const float* b) {
    asm("vpdpwssd %2, %1, %0" : "+v"(sum) : "v"(splat(load<int32_t>(a))), "v"(load<Vector<int32_t>>(b)));
    return sum;
  }
  static __m512d load_as_doubles(const int32_t* from) { return _mm512_maskz_cvtepi32_pd(0xff, load<__m256i>(from)); }
};

struct BFloat16Pairs {
  [[gnu::always_inline]] static Vector<float> step(Vector<float> sum, const float* a, const float* b) {
    asm("vdpbf16ps %2, %1, %0" : "+v"(sum) : "v"(splat(load<int32_t>(a))), "v"(load<Vector<int32_t>>(b)));
    return sum;
  }
};

constexpr GemmKernel<float> kBFloat16Gemm = gemm_table<float, BFloat16Pairs>();

constexpr SimdKernels extended(std::string_view name, const GemmKernel<float>* gemm_bfloat16) {
  SimdKernels table = kTable;
  table.level = name;
  table.quad_product.residue_gemm = residue_gemm_table<IntegerPairs>();
  table.products.bfloat16 = gemm_bfloat16;
  return table;
}

constexpr SimdKernels kVnniTable = extended("avx512_vnni", nullptr);
constexpr SimdKernels kBf16Table = extended("avx512_bf16", &kBFloat16Gemm);

}  // namespace
}  // namespace qt::cpu
#endif

#ifdef __clang__
#pragma clang attribute pop
#else
#pragma GCC pop_options
#endif

const qt::cpu::SimdKernels& qt::cpu::avx512_kernels() { return kTable; }
#ifdef QT_AVX512_EXTENSIONS
const qt::cpu::SimdKernels& qt::cpu::avx512_vnni_kernels() { return kVnniTable; }
const qt::cpu::SimdKernels& qt::cpu::avx512_bf16_kernels() { return kBf16Table; }
#endif

#endif
