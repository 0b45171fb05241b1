// A = U' U, where ' also conjugates. Only the real part of A's diagonal counts.
#pragma once

#include "linalg/dense.h"

namespace qt::linalg {

// Reads the upper triangle of A, and writes U, which is stored by rows. Returns 0, or else the order of the first
// leading minor that is not finite and positive definite. U then holds the factor of the minor before, and zeros.
template <class T>
int64_t factor_cholesky(ConstMatrix<T> a, Matrix<T> u);

// Overwrites the upper triangle of A with the factor of A - S' S, and the rest with scratch. Returns as above. T is
// float, double or Quad.
template <class T>
int64_t continue_cholesky(Matrix<T> a, ConstMatrix<T> s);

}  // namespace qt::linalg
