// The loops that are compiled once for each CPU level, and the choice among the levels. Code that only calls
// loops includes the *_kernels.h of their job instead.
#pragma once

#include <array>
#include <cmath>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "cpu/simd/activation_kernels.h"
#include "cpu/simd/convolution_kernels.h"
#include "cpu/simd/element_kernels.h"
#include "cpu/simd/fourier_kernels.h"
#include "cpu/simd/normalization_kernels.h"
#include "cpu/simd/product_kernels.h"
#include "cpu/simd/quad_product_kernels.h"
#include "cpu/simd/shuffle.h"
#include "number/fixed.h"
#include "number/math.h"

// GCC on Windows does not align the stack for the spills of AVX registers.
#if defined(__x86_64__) && (defined(__clang__) || !defined(_WIN32))
#define QT_X86_LEVELS
#if __GNUC__ >= 11 || __clang_major__ >= 14
#define QT_AVX512_EXTENSIONS
#endif
#endif

namespace qt::cpu {

struct SimdKernels {
  std::string_view level;
  ProductKernels products;
  ElementKernels elements;
  ActivationKernels activations;
  QuadProductKernels quad_product;
  FourierKernels fourier;
  ConvolutionKernels convolution;
  NormalizationKernels normalization;
};

// The best level of this CPU, unless the environment variable QUADTORCH_CPU names another.
const SimdKernels& simd();

// The levels that this CPU can run, best last.
std::vector<std::string> cpu_levels();
void set_cpu_level(std::string_view level);

const SimdKernels& plain_kernels();
const SimdKernels& avx2_kernels();
const SimdKernels& avx512_kernels();
const SimdKernels& avx512_vnni_kernels();
const SimdKernels& avx512_bf16_kernels();

}  // namespace qt::cpu
