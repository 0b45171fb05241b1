// A = Q R by reflections, for a finite A. T is double or Quad, or their complex number. R has a real diagonal.
#pragma once

#include <optional>

#include "linalg/orthogonal/householder.h"

namespace qt::linalg {

// Writes the leading rows of R, and Q as the min(rows, columns) vectors in V, which is best stored by columns.
template <class T>
void factor_qr(ConstMatrix<T> a, Matrix<T> v, Matrix<T> r, Aligned aligned = Aligned::keep);

// Writes the order in which base R's qr() takes the columns, and returns its rank. With a tolerance, a column goes
// to the end once it has shrunk by that factor. Without one, the longest column is always next.
template <class T>
int64_t order_columns(ConstMatrix<T> a, std::optional<RealOf<T>> tolerance, int64_t* order);

}  // namespace qt::linalg
