#pragma once

#include "linalg/dense.h"

namespace qt::linalg {

// A = U diag(values) V^T for a finite matrix, with the values decreasing. U and V may be square or thin, or both have
// no columns, for the values alone. The largest entry of each of the shorter vectors is positive. T is double or Quad,
// or their complex number, for which V is the conjugate of the usual one.
template <class T>
void svd(ConstMatrix<T> a, RealOf<T>* values, Matrix<T> u, Matrix<T> v);

}  // namespace qt::linalg
