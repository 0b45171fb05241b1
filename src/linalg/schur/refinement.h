// Eigenvalues and eigenvectors in quad, from those in double.
#pragma once

#include <vector>

#include "linalg/schur/schur.h"

namespace qt::linalg {

// X diag(values) - A X, where X is stored by rows.
template <class T>
Dense<T> eigen_residual(ConstMatrix<T> a, const std::vector<T>& values, ConstMatrix<T> x) {
  Dense<T> residual(x.rows, x.columns);
  for_each_entry(x, [&](int64_t i, int64_t j) { residual(i, j) = x(i, j) * values[j]; });
  if (is_real(a)) {
    gemm<RealOf<T>>(interleaved<T>(residual), part_of(a, 0), interleaved(x), Update::subtract);
  } else {
    gemm<T>(residual, a, x, Update::subtract);
  }
  return residual;
}

// Writes the results of eig() for a balanced matrix, but for the vectors' scales. It gives up unless the eigenvalues
// are well apart and well conditioned, and the residual ends at the level of rounding.
bool refine_from_double(Matrix<const Complex<Quad>> a, std::vector<Complex<Quad>>& values,
                        Matrix<Complex<Quad>> vectors);

}  // namespace qt::linalg
