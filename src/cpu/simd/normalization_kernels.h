// The SIMD loops of normalization in hardware types. normalization.h has their source.
#pragma once

#include <array>
#include <cstdint>

namespace qt::cpu {

// Contiguous runs of one length, which start `stride` apart in each array.
struct EqualRuns {
  int64_t count;
  int64_t length;
  int64_t stride;
};

// Makes z = (x - centre - residual) * scale. The mean has two terms, so that z keeps its digits however large that is.
template <class T>
struct Standardizer {
  T centre;
  T residual;
  T scale;
};

// Loop 0 of each pair takes one weight and bias for all the elements. Loop 1 takes them for each element of a run.
template <class T>
struct NormalizationKernel {
  // The sums of x - centre, and of its squares.
  std::array<double, 2> (*moments)(EqualRuns runs, const T* x, T centre);
  // y = z * weight + bias.
  void (*apply[2])(EqualRuns runs, const T* x, Standardizer<T> by, const T* weight, const T* bias, T* y);
  // The sums of grad * weight, and of that times z. It also adds to the gradients of the weight and the bias.
  std::array<double, 2> (*project[2])(EqualRuns runs, const T* x, Standardizer<T> by, const T* weight, const T* grad,
                                      T* weight_grad, T* bias_grad);
  // x_grad = (grad * weight - means[0] - z * means[1]) * scale.
  void (*remainder[2])(EqualRuns runs, const T* x, Standardizer<T> by, const T* weight, const T* grad,
                       std::array<T, 2> means, T* x_grad);
};

struct NormalizationKernels {
  NormalizationKernel<float> floats;
  NormalizationKernel<double> doubles;
};

const NormalizationKernels& normalization_kernels();

}  // namespace qt::cpu
