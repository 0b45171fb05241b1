// Weighted sums along one dim of a floating tensor: the product with a sparse matrix.
#pragma once

#include <vector>

#include "tensor/tensor.h"

namespace qt::cpu {

// Element i of the result sums the terms from bounds[i] to bounds[i + 1]. Each is a weight times a source element.
struct Resampling {
  int64_t source_size;
  std::vector<int64_t> bounds;
  std::vector<int64_t> sources;
  Tensor weights;  // Contiguous, and float32, float64 or float128.

  int64_t size() const { return length(bounds) - 1; }
  Resampling transposed() const;
};

// The input has the dtype of the weights.
Tensor resampled(const Tensor& input, int64_t dim, const Resampling& resampling);

}  // namespace qt::cpu
