// The SIMD loops over runs of elements. math.h has their source, and quad.h and quad_functions.h that of the loops on
// quads.
#pragma once

#include <cstdint>
#include <type_traits>

#include "cpu/matrix.h"
#include "number/quad.h"

namespace qt::cpu {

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
using UnaryQuadLoop = void (*)(int64_t count, const Quad* x, Quad* out);

// All are correctly rounded.
struct QuadKernels {
  QuadLoop add, subtract, multiply, divide;
  QuadLoop hypot, pow, atan2;
  UnaryQuadLoop sqrt, rsqrt, exp, exp2, expm1, log, log2, log10, log1p;
  UnaryQuadLoop sin, cos, tan, asin, acos, atan;
  UnaryQuadLoop sinh, cosh, tanh, asinh, acosh, atanh, sigmoid;
};

// Floats are added in double.
struct SumKernels {
  double (*sum_floats)(int64_t count, const float* x);
  void (*add_rows)(Matrix<const float> x, double* totals);  // The rows are contiguous, and are added in order.
};

struct ElementKernels {
  FloatKernels<float> floats;
  FloatKernels<double> doubles;
  HalfKernels float16;
  HalfKernels bfloat16;
  QuadKernels quads;
  SumKernels sums;
};

const ElementKernels& element_kernels();
inline const QuadKernels& quad_kernels() { return element_kernels().quads; }

template <class T>
const FloatKernels<T>& float_kernels() {
  if constexpr (std::is_same_v<T, float>) {
    return element_kernels().floats;
  } else {
    return element_kernels().doubles;
  }
}

}  // namespace qt::cpu
