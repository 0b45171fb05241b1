// Reflections H = I - 2 v v' / v'v, each held as its vector alone. A zero vector stands for the identity. Whatever
// rounding did to a vector, its H is orthogonal. T is double or Quad.
//
// The columns of a matrix V, with zeros above its diagonal, stand for the product Q = H_1 H_2 ...
#pragma once

#include "linalg/dense.h"

namespace qt::linalg {

// What to do with a column that is already a multiple of the first axis. It decides the signs of a QR.
enum class Aligned { keep, flip };  // As LAPACK does, and as LINPACK does.

// Writes the vector, with a leading 1, that reflects the column x onto the first axis, and returns where x lands.
template <class T>
T make_reflector(ConstMatrix<T> x, Matrix<T> v, Aligned aligned = Aligned::keep);

// Overwrites B with Q B, or with Q' B.
template <class T>
void apply_reflectors(ConstMatrix<T> v, Matrix<T> b, bool transposed = false);

// Writes the leading columns of Q.
template <class T>
void form_reflectors(ConstMatrix<T> v, Matrix<T> q);

// Reflections are applied this many at a time, to a matrix with that many columns. A deep quad product is much the
// faster for each term, but a large block adds work of its own.
template <class T>
int64_t reflector_block(int64_t columns) {
  constexpr int64_t least = 64;
  return std::is_same_v<T, Quad> ? least * std::clamp<int64_t>(columns / (5 * least), 1, 4) : least;
}

}  // namespace qt::linalg
