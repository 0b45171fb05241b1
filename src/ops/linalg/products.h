// The forms of the matrix product that other families build on. Operands have one dtype, and shapes that agree.
#pragma once

#include "ops/ops.h"

namespace qt::ops {

// A B, summed over the batch dims that `shape` lacks or has at size 1, and that both operands have in full. It is the
// gradient of a matrix that was broadcast, without a copy of that gradient for each member of the batch.
Tensor summed_product(const Tensor& a, const Tensor& b, const Shape& shape);

// beta * start + alpha * A B, for two matrices. In float128 it is rounded once.
Tensor product_sum(const Tensor& start, const Tensor& a, const Tensor& b, const Scalar& beta, const Scalar& alpha);

}  // namespace qt::ops
