#pragma once

#include "linalg/dense.h"

namespace qt::linalg {

// Overwrites a square matrix, stored by rows, with Q' A Q, which is zero below its first subdiagonal. Writes Q unless
// it has no rows. Q leaves the first axis alone. T is double or Quad, or their complex number.
template <class T>
void reduce_to_hessenberg(Matrix<T> a, Matrix<T> q);

}  // namespace qt::linalg
