// Reductions to two diagonals by reflections from both sides. Each destroys A, which is stored by rows, and writes
// reflectors as householder.h describes, stored by columns. T is double or Quad, or their complex number. The two
// diagonals are real.
#pragma once

#include <vector>

#include "linalg/dense.h"

namespace qt::linalg {

// `beside` is as long as `diagonal`, and ends in a zero.
template <class T>
struct TwoDiagonals {
  std::vector<T> diagonal;
  std::vector<T> beside;
};

// A = Q T Q', from the lower triangle. Q leaves the first coordinate alone, so V has order n - 1.
template <class T>
TwoDiagonals<RealOf<T>> tridiagonalize(Matrix<T> a, Matrix<T> v);

// A = Q B P^T with B upper bidiagonal, for an A that is not wide. P is transposed, but not conjugated. `left` has A's
// shape, and `right` has order n - 1.
template <class T>
TwoDiagonals<RealOf<T>> bidiagonalize(Matrix<T> a, Matrix<T> left, Matrix<T> right);

}  // namespace qt::linalg
