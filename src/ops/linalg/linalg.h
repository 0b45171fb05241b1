// What the linear algebra families share. Functions here take checked matrices of one dtype. In these files, A' is the
// conjugate transpose, and what is said of symmetric and orthogonal matrices holds for Hermitian and unitary ones.
#pragma once

#include "api/literal.h"
#include "api/op.h"
#include "backend/copy.h"
#include "backend/solvers.h"
#include "cpu/batch.h"
#include "cpu/map/copy.h"
#include "ops/ops.h"

namespace qt::ops {

using backend::is_surely_finite;
using cpu::Batch, cpu::for_each_matrix;

// linalg.cpp
DType linalg_dtype(const Tensors& operands);
// Both also check the dtype.
void require_matrix(const Tensor& a);
void require_square(const Tensor& a);
void require_finite(const Tensor& a, std::string_view what = "matrix");
// Fails unless B has as many rows as A, or as many columns if A stands on its right.
void require_system(const Tensor& a, const Tensor& b, bool left = true);
// Whether a right-hand side is one vector for each matrix, as PyTorch decides it.
bool is_vector_side(const Tensor& a, const Tensor& b);
// "the matrix", or "matrix 3 of the batch".
std::string matrix_name(const Tensor& a, int64_t index, std::string_view what = "matrix");
// What to add to a message about a matrix that rounding may have spoilt.
std::string_view precision_advice(DType dtype);
// None, if they have no elements.
int64_t matrix_count(const Tensor& a);
// m n min(m, n), which measures the work of factoring one.
double factor_terms(const Tensor& a);
// Uninitialised, with A's batch dims and dtype.
Tensor for_each_of(const Tensor& a, const Shape& shape);
// The magnitude of each entry, or of its larger part, which cannot overflow. It has no gradient.
Tensor part_sizes(const Tensor& a);
// The power of two at or below the largest magnitude along these dims, which it keeps. It is 1 for zeros, and has no
// gradient. Dividing by it is exact unless an entry underflows.
Tensor leading_power(const Tensor& a, const Dims& dims);
// A divisor of 1, unless the entries along these dims are so large that sums overflow, or so small that their rounding
// errors underflow.
Tensor range_scale(const Tensor& a, const Dims& dims);
// The symmetric matrix with this lower triangle. Its gradient is symmetric too.
Tensor mirrored_lower(const Tensor& a);
// The same, for a matrix that is not meant to be symmetric: its gradient is the true one.
Tensor reflected_lower(const Tensor& a);
Tensor halved(const Tensor& a);
inline Tensor symmetric_part(const Tensor& a) { return halved(a + mH(a)); }
inline Tensor main_diagonal(const Tensor& a) { return diagonal(a, 0, -2, -1); }
inline Tensor columns_of(const Tensor& a, int64_t first, int64_t count) { return slice(a, a.rank() - 1, first, count); }
inline Tensor rows_of(const Tensor& a, int64_t first, int64_t count) { return slice(a, a.rank() - 2, first, count); }
// One value for each matrix, shaped to broadcast over its entries.
inline Tensor per_matrix(const Tensor& values) { return unsqueeze(unsqueeze(values, -1), -1); }
// A gradient that may be undefined.
inline Tensor or_zeros(const Tensor& grad, const Tensor& like) { return grad.defined() ? grad : zeros_like(like); }
// The first columns of the gradient of a square orthogonal factor. The rest are arbitrary, so it must be zero there.
Tensor thin_gradient(const Tensor& grad, int64_t count, std::string_view remedy);
[[noreturn]] void refuse_arbitrary_vectors(int64_t count, std::string_view remedy);

// rule(A), for the matrices of a batch that have not failed. One that has gets NaN, or zeros if its gradient is zero,
// so that masking it out leaves the gradient of the batch finite.
Tensor unless_failed(const Tensor& failed, const Tensor& grad, const Tensor& a,
                     FunctionRef<Tensor(const Tensor&)> rule);

// Factorizations by reflections compute float32 in double. This calls f(zero, A as double or Quad, or as their complex
// number), and rounds the inexact tensors that it returns.
template <class F>
Tensors in_wide_type(const Tensor& a, const F& f) {
  Tensors results = visit_inexact(a.dtype(), [&](auto zero) {
    using Real = std::conditional_t<cpu::kHasQuadParts<decltype(zero)>, Quad, double>;
    using T = std::conditional_t<kIsComplex<decltype(zero)>, Complex<Real>, Real>;
    return f(T{}, cpu::converted(a, dtype_of<T>()));
  });
  for (Tensor& result : results) {
    if (is_inexact(result.dtype())) result = cpu::converted(result, of_kind(a.dtype(), result.dtype()));
  }
  return results;
}

// solve.cpp
Tensor inverse(const Tensor& a);

// triangular.cpp
enum class Side { lower, upper, unit_lower, unit_upper };
// A^-1 B and B A^-1, from one triangle of A. A zero on the diagonal gives infinities.
Tensor divide_left(const Tensor& a, Side side, const Tensor& b);
Tensor divide_right(const Tensor& b, const Tensor& a, Side side);
// Fails on a triangle that is not finite, or has a zero on its diagonal.
void require_regular(const Tensor& a, Side side);

// qr.cpp: Q and R, both thin.
Tensors thin_qr(const Tensor& a);

// eigh.cpp, from the lower triangle.
Tensor eigenvalues(const Tensor& a);

// svd.cpp: U, S and V', all thin.
Tensors thin_svd(const Tensor& a);
Tensor singular_values(const Tensor& a);

// matrix_norms.cpp
Tensor matrix_norm(const Tensor& input, const Argument& order, const Dims& dims, bool keepdim);

}  // namespace qt::ops
