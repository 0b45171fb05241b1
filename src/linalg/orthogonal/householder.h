// Reflections H = I - 2 v v' / v'v, each held as its vector alone. A zero vector stands for the identity. Whatever
// rounding did to a vector, its H is orthogonal. T is double or Quad, or their complex number.
//
// Here and in the files that build on this, ' also conjugates. A complex vector leads with v_0 = 1 + i t, and stands
// for H = I - 2 v v' / (v'v conj(v_0)). That is unitary but not Hermitian, and lets H' take any column to a real
// multiple of the first axis, as in LAPACK (Lehoucq, 1996).
//
// The columns of a matrix V, with zeros above its diagonal, stand for the product Q = H_1 H_2 ...
#pragma once

#include "linalg/dense.h"

namespace qt::linalg {

// What to do with a column that is already a multiple of the first axis. It decides the signs of a QR.
enum class Aligned { keep, flip };  // As LAPACK does, and as LINPACK does.

// Writes the vector, led by a real part of 1, whose H' takes the column x onto the first axis, and returns where x
// lands.
template <class T>
RealOf<T> make_reflector(ConstMatrix<T> x, Matrix<T> v, Aligned aligned = Aligned::keep);

// The number f for which H = I - f v v'.
template <class T>
T reflector_factor(ConstMatrix<T> v) {
  return v(0, 0) == T{} ? T{} : T(2 / math::real(inner_product<T>(v, v))) / math::conj(v(0, 0));
}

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
  return kHasQuadParts<T> ? least * std::clamp<int64_t>(columns / (5 * least), 1, 4) : least;
}

}  // namespace qt::linalg
