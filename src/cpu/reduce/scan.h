// Running results along a wrapped dim. Floats up to float32 accumulate in double, and wider ones add with compensation.
#pragma once

#include "tensor/tensor.h"

namespace qt::cpu {

Tensor running_sum(const Tensor& input, int64_t dim, DType result);
Tensor running_product(const Tensor& input, int64_t dim, DType result);
// For each element of a floating tensor, the product of the others along the last dim.
Tensor products_of_others(const Tensor& input);
// The position of the largest or smallest value so far. NaN wins.
Tensor running_extreme(const Tensor& input, int64_t dim, bool largest);
// y[0] = terms[0], and y[i] = factors[i] y[i - 1] + terms[i]. Both have one shape and floating dtype.
Tensor recurrence(const Tensor& factors, const Tensor& terms, int64_t dim);

}  // namespace qt::cpu
