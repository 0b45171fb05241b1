// A = Z T Z', where Z is unitary and T is upper triangular. Real is double or Quad, and every matrix given is finite.
#pragma once

#include "linalg/schur/balance.h"

namespace qt::linalg {

// For a real matrix, T is real too, and has a 2 by 2 block on its diagonal for each pair of complex eigenvalues.
template <class T>
void schur(ConstMatrix<T> a, Matrix<T> form, Matrix<T> basis);

template <class T>
bool is_real(Matrix<const T> a) {
  return largest_exponent(part_of(a, 1)) == kNoExponent;
}

// The Schur form of the balanced matrix. Without the basis, only its diagonal is made. A complex matrix that is_real()
// is reduced as a real one. Each eigenvalue is then exactly real, or has a positive imaginary part and is followed by
// its conjugate.
template <class T>
struct BalancedSchur {
  BalancedSchur(Matrix<const T> a, const Balance& balance, bool with_basis);

  std::vector<T> values() const {
    std::vector<T> diagonal(form.rows);
    for (int64_t i = 0; i < form.rows; ++i) diagonal[i] = form(i, i);
    return diagonal;
  }

  Dense<T> form;
  Dense<T> basis;
};

// C = A U, where U is upper triangular and has its zeros stored.
template <class T>
void multiply_by_triangle(Matrix<T> c, ConstMatrix<T> a, ConstMatrix<T> u) {
  constexpr int64_t band = 96;
  for (int64_t first = 0; first < u.columns; first += band) {
    const int64_t width = std::min(band, u.columns - first);
    gemm<T>(c.column_range(first, width), a.column_range(0, first + width), u.block(0, first, first + width, width));
  }
}

}  // namespace qt::linalg
