// What the gradients of eigh and svd share.
#pragma once

#include "ops/linalg/linalg.h"

namespace qt::ops {

// Whether a result does not depend on each value or its vectors. `vector_grads` hold a column for each.
inline Tensor unused_pairs(const Tensor& value_grads, const Tensors& vector_grads) {
  Tensor used = ne(value_grads, 0);
  for (const Tensor& grad : vector_grads) used = used | gt(sum(ne(grad, 0), Dims{-2}), 0);
  return logical_not(used);
}

// Entry (i, j) of the numerators over values[j] + sign * values[i], and 0 on the diagonal. Vectors of equal values have
// no derivative, and give Inf or NaN, unless both are unused.
inline Tensor over_gaps(const Tensor& numerators, const Tensor& values, int sign, const Tensor& unused) {
  const Tensor gaps = unsqueeze(values, -2) + unsqueeze(values, -1) * sign;
  const Tensor harmless =
      eye(values.size(-1), {}, DType::boolean) | (eq(gaps, 0) & unsqueeze(unused, -2) & unsqueeze(unused, -1));
  return numerators / where(harmless, 1, gaps);
}

inline Tensor skew_part(const Tensor& a) { return (a - mT(a)) / 2; }

}  // namespace qt::ops
