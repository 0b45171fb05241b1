// What the gradients of eigenvalues and singular values share.
#pragma once

#include "ops/linalg/linalg.h"

namespace qt::ops {

// Whether a result does not depend on each value or its vectors. `vector_grads` hold a column for each.
inline Tensor unused_pairs(const Tensor& value_grads, const Tensors& vector_grads) {
  Tensor used = ne(value_grads, 0);
  for (const Tensor& grad : vector_grads) used = used | gt(sum(ne(grad, 0), Dims{-2}), 0);
  return logical_not(used);
}

// Entry (i, j) of the numerators over values[j] + sign * values[i], which are skew. Vectors of equal values have
// no derivative, and give Inf or NaN, unless both are unused. The diagonal is 0, but for sums of complex numerators,
// where it turns two singular vectors apart.
inline Tensor over_gaps(const Tensor& numerators, const Tensor& values, int sign, const Tensor& unused) {
  const Tensor gaps = unsqueeze(values, -2) + unsqueeze(values, -1) * sign;
  const Tensor on_diagonal = eye(values.size(-1), {}, DType::boolean);
  const Tensor idle = eq(gaps, 0) & unsqueeze(unused, -2) & unsqueeze(unused, -1);
  if (!is_complex(numerators.dtype())) return numerators / where(on_diagonal | idle, 1, gaps);
  const Tensor turns = sign < 0 ? where(on_diagonal, 0, numerators) : numerators;
  return turns / where((on_diagonal & eq(gaps, 0) & eq(turns, 0)) | idle, 1, gaps);
}

// For each column of complex vectors, the derivative as its phase turns.
inline Tensor phase_slopes(const Tensor& grad, const Tensor& vectors) {
  return sum(imag(conj(vectors) * grad), Dims{-2}, true);
}

// The usual formulas are for a result that does not depend on the phases. Ours keep the largest entry of each vector
// real, and this moves any such dependence there, so that the gradient is right for every result.
inline Tensor with_phases_fixed(const Tensor& grad, const Tensor& vectors, const Tensor& slopes) {
  if (vectors.numel() == 0) return grad;
  const Tensor heights = real(vectors);
  const Tensor largest = eq(heights, amax(heights.alias(), Dims{-2}, true));
  return grad - complex(0, where(largest, slopes / sum(where(largest, heights, 0), Dims{-2}, true), 0));
}

inline Tensor skew_part(const Tensor& a) { return (a - mH(a)) / 2; }

}  // namespace qt::ops
