#pragma once

#include "linalg/dense.h"

namespace qt::linalg {

// The increasing eigenvalues of a finite Hermitian matrix that is not empty, and the matching columns of `vectors`,
// unless it has none. The largest entry of each vector is positive. T is double or Quad, or their complex number.
template <class T>
void eigh(ConstMatrix<T> a, RealOf<T>* values, Matrix<T> vectors);

}  // namespace qt::linalg
