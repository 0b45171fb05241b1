// The spectra of reduced matrices. The values replace the diagonal, in no order, and the matching vectors are
// written as rows. Errors are a small multiple of epsilon times the largest value. T is double or Quad.
#pragma once

#include "linalg/orthogonal/reduction.h"

namespace qt::linalg {

template <class T>
void tridiagonal_eigen(TwoDiagonals<T>& matrix, Matrix<T> vectors);

template <class T>
void bidiagonal_svd(TwoDiagonals<T>& matrix, Matrix<T> left, Matrix<T> right);

// The positions of the values, from the smallest to the largest.
template <class T>
std::vector<int64_t> increasing_order(const T* values, int64_t count) {
  std::vector<int64_t> order(count);
  for (int64_t i = 0; i < count; ++i) order[i] = i;
  std::sort(order.begin(), order.end(),
            [&](int64_t i, int64_t j) { return values[i] < values[j] || (values[i] == values[j] && i < j); });
  return order;
}

}  // namespace qt::linalg
