#pragma once

#include "linalg/dense.h"

namespace qt::linalg {

enum class Triangle { lower, upper };
enum class Diagonal { stored, unit };

// Overwrites B, which is stored by rows, with the solution of A X = B. Only one triangle of A is
// read. T is float or double.
template <class T>
void solve_triangular(ConstMatrix<T> a, Triangle triangle, Diagonal diagonal, Matrix<T> b);

// The same, with one rounding for each entry of X.
void solve_triangular(Matrix<const Quad> a, Triangle triangle, Diagonal diagonal, Matrix<Quad> b);

}  // namespace qt::linalg
