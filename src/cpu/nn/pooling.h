// Maxima and means over windows of the last two dims of a floating tensor.
#pragma once

#include <array>

#include "tensor/tensor.h"

namespace qt::cpu {

// The windows along one dim. A mean divides by the product of its two windows' divisors.
struct Windows {
  struct Span {
    int64_t begin;
    int64_t end;
    int64_t divisor;
  };
  std::vector<Span> spans;  // None is empty.
  int64_t step = 1;
  int64_t size = 0;  // Of the input.
};
using Pooling = std::array<Windows, 2>;

// The position in its plane of the first largest element of each window. NaN wins.
Tensor window_maxima(const Tensor& input, const Pooling& pooling);

// The means, or with `adjoint`, the tensor of the input's shape in which each mean is spread over its window.
Tensor window_means(const Tensor& input, const Pooling& pooling, bool adjoint);

}  // namespace qt::cpu
