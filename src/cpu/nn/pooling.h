// Maxima and means over regions of the last one, two or three dims of a floating tensor.
#pragma once

#include <vector>

#include "tensor/tensor.h"

namespace qt::cpu {

// The regions along one dim. A mean divides by the product of its regions' divisors.
struct Regions {
  struct Span {
    int64_t begin;
    int64_t end;
    int64_t divisor;
  };
  std::vector<Span> spans;  // None is empty.
  int64_t step = 1;
  int64_t size = 0;  // Of the input.
};
using Pooling = std::vector<Regions>;

// The position in its plane of the first largest element of each region. NaN wins.
Tensor region_maxima(const Tensor& input, const Pooling& pooling);

// The means, or with `adjoint`, the tensor of the input's shape in which each mean is spread over its region.
Tensor region_means(const Tensor& input, const Pooling& pooling, bool adjoint);

}  // namespace qt::cpu
