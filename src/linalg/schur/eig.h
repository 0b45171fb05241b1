#pragma once

#include "linalg/dense.h"

namespace qt::linalg {

// The eigenvalues of a finite square matrix, and its eigenvectors unless they have no columns. Each vector has length
// 1, and its largest entry is real and positive. If the matrix has no imaginary parts, each value and vector is exactly
// real, or is followed by its conjugate. The vectors are stored by rows. T is the complex number of double or Quad.
template <class T>
void eig(ConstMatrix<T> a, T* values, Matrix<T> vectors);

}  // namespace qt::linalg
