// A = U' U, where ' also conjugates. Only the real part of A's diagonal counts.
#pragma once

#include "linalg/dense.h"

namespace qt::linalg {

// Reads the upper triangle of A, and writes U, which is stored by rows. Returns 0, or else the order of the first
// leading minor that is not finite and positive definite. U then holds the factor of the minor before, and zeros.
template <class T>
int64_t factor_cholesky(ConstMatrix<T> a, Matrix<T> u);

}  // namespace qt::linalg
