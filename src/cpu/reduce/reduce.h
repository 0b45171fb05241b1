// Reductions over any set of dims. Their order of operations does not depend on the threads.
#pragma once

#include "tensor/tensor.h"

namespace qt::cpu {

// The dims are wrapped and distinct, and results keep them with size 1.

// The sum over `divisor`. Integers wrap. Floats up to float32 add in double, float64 adds with
// compensation, and float128 adds exactly.
Tensor sum(const Tensor& input, const Dims& dims, DType result, int64_t divisor = 1);
Tensor product(const Tensor& input, const Dims& dims, DType result);

struct Extreme {
  Tensor values;
  Tensor positions;  // Of the first such value, counted in row order over the dims.
};
// NaN wins. The dims must not be empty of elements.
Extreme extreme(const Tensor& input, const Dims& dims, bool largest);

// How many elements are not zero, as int64.
Tensor count_nonzero(const Tensor& input, const Dims& dims);

}  // namespace qt::cpu
