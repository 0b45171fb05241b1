// Factorizations and solves of checked matrices. Each runs on the GPU if it can, and else calls `on_host`, which also
// words the errors.
#pragma once

#include <functional>

#include "runtime/function_ref.h"
#include "tensor/tensor.h"

namespace qt::backend {

// A quick test, which large finite entries can fail too.
bool is_surely_finite(const Tensor& a);

// U with U'U = A, from the upper triangles. Each order is that of the first minor that is not positive, or 0.
Tensor cholesky(const Tensor& a, int32_t* orders, FunctionRef<Tensor()> on_host);

// `shape` is that of the result.
Tensor solve_triangular(const Tensor& a, bool upper, bool unit, const Tensor& b, const Shape& shape,
                        FunctionRef<Tensor()> on_host);

// Solves with a regular A, or with its transpose, from factors that it keeps.
using System = std::function<Tensor(const Tensor& b, bool transposed)>;

// A GPU takes A unless the verdict on its singularity needs the host's scaling.
System factored(const Tensor& a, Quad tolerance, FunctionRef<System()> on_host);
Tensor inverse(const Tensor& a, Quad tolerance, FunctionRef<Tensor()> on_host);

}  // namespace qt::backend
