// P A = L U, with partial pivoting, and what to do when that lets the entries grow.
#pragma once

#include <vector>

#include "linalg/solve/triangular.h"

namespace qt::linalg {

// Overwrites a finite matrix, stored by rows, with L below the diagonal and U on and above it. Step
// i swaps rows i and pivots[i]. A zero pivot leaves its column of L zero. T is float, double or Quad, or their complex
// number. Quad rounds each entry of L and U once.
template <class T>
void factor_lu(Matrix<T> a, int64_t* pivots);

// The same for a block of a guarded float, double or Quad matrix.
template <class T>
void factor_lu(Matrix<T> a, int64_t* pivots, const Guards<T>& guards);

// The same for a square matrix, whose columns are exchanged too, as are the entries of `column_order`. It is stable for
// any matrix, and several times slower.
template <class T>
void factor_lu_rook(Matrix<T> a, int64_t* pivots, int64_t* column_order);

// The largest magnitude in each column of a matrix stored by rows, or of its upper triangle. A complex entry counts as
// its larger part.
template <class T>
std::vector<RealOf<T>> column_sizes(Matrix<const T> a, bool upper_only);

// The backward error of an LU is epsilon times the factor by which its columns grew. Random and orthogonal matrices
// stay under this one, while Wilkinson's reaches 2^(steps - 1).
inline int64_t tolerable_growth(int64_t steps) { return 4 * steps; }

template <class T>
void swap_rows(Matrix<T> a, int64_t first, int64_t second) {
  if (first == second) return;
  int64_t j = 0;
  // Blocks of a fixed size become vector moves.
  constexpr int64_t block = 64 / sizeof(T);
  for (; a.column_stride == 1 && j + block <= a.columns; j += block) {
    T kept[block];
    std::memcpy(kept, &a(first, j), sizeof kept);
    std::memcpy(&a(first, j), &a(second, j), sizeof kept);
    std::memcpy(&a(second, j), kept, sizeof kept);
  }
  for (; j < a.columns; ++j) std::swap(a(first, j), a(second, j));
}

}  // namespace qt::linalg
