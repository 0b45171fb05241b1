// Ordering. NaN is larger than everything, and equal values keep their order.
#pragma once

#include "tensor/tensor.h"

namespace qt::cpu {

// Along a wrapped dim, the positions of the `count` elements that come from place `first` on when
// sorted. The time is linear in the size, plus that of sorting those.
Tensor ranked(const Tensor& input, int64_t dim, bool descending, int64_t first, int64_t count);

// For each value, how many elements of its sorted lane are smaller, or are not larger. The lanes
// are the last dim. There is one lane, or one for each row of the values. Both have one dtype.
Tensor search_sorted(const Tensor& sorted, const Tensor& values, bool right);

}  // namespace qt::cpu
