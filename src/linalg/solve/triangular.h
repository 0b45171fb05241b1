#pragma once

#include "linalg/dense.h"

namespace qt::linalg {

enum class Triangle { lower, upper };
enum class Diagonal { stored, unit };

// Overwrites B, which is stored by rows, with the solution of A X = B. Only one triangle of A is read. T is float,
// double or Quad, or their complex number. Quad rounds each entry of X once.
template <class T>
void solve_triangular(ConstMatrix<T> a, Triangle triangle, Diagonal diagonal, Matrix<T> b);

// The same for a block B of a guarded matrix.
template <class T>
void solve_triangular(ConstMatrix<T> a, Triangle triangle, Diagonal diagonal, Matrix<T> b, const Guards<T>& guards);

}  // namespace qt::linalg
