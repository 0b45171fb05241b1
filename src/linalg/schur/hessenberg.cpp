// The reflections of a panel of columns make I - W V', which meets the rest of the matrix in products (Quintana-Orti
// and van de Geijn, 2006).
#include "linalg/schur/hessenberg.h"

#include "linalg/orthogonal/householder.h"
#include "linalg/repeated_product.h"

namespace qt::linalg {
namespace {

// y = A' x, with no conjugated copy of A.
template <class T>
void project(Matrix<T> y, Matrix<T> a, Matrix<T> x) {
  gemm<T>(y, a.transposed(), conjugate(x));
  conjugate_in_place(y);
}

// Clears as many leading columns as V has, in the rows below the panel's first diagonal entry. Writes V and W.
template <class T>
void reduce_panel(Matrix<T> below, Matrix<T> v, Matrix<T> w) {
  const int64_t m = below.rows;
  const Matrix<T> square = below.column_range(1, m);
  const RepeatedProduct<T> by_square(square, false);
  const Dense<T> y(m, v.columns, Order::by_columns);  // The square, as it was, times W.
  const Dense<T> x(m, 1);
  const Dense<T> all_weights(v.columns, 1);
  for (int64_t j = 0; j < v.columns; ++j) {
    check_interrupt();
    const Matrix<T> weights = all_weights.row_range(0, j);
    for (int64_t i = 0; i < m; ++i) x(i, 0) = below(i, j);
    if (j > 0) {
      gemm<T>(x, y.column_range(0, j), adjoint(v.block(j - 1, 0, 1, j)), Update::subtract);
      project<T>(weights, w.column_range(0, j), x);
      gemm<T>(x, v.column_range(0, j), weights, Update::subtract);
    }
    const Matrix<T> u = v.block(j, j, m - j, 1);
    x(j, 0) = make_reflector<T>(x.row_range(j, m - j), u);
    for (int64_t i = 0; i < m; ++i) below(i, j) = i <= j ? x(i, 0) : T{};

    const T factor = reflector_factor<T>(u);
    for (int64_t i = 0; i < m; ++i) w(i, j) = factor * v(i, j);
    by_square.multiply(0, j, w.block(j, j, m - j, 1), y.column_range(j, 1), Update::assign);
    if (j == 0) continue;
    project<T>(weights, v.block(j, 0, m - j, j), w.block(j, j, m - j, 1));
    gemm<T>(w.column_range(j, 1), w.column_range(0, j), weights, Update::subtract);
    gemm<T>(y.column_range(j, 1), y.column_range(0, j), weights, Update::subtract);
  }
  const Matrix<T> rest = below.column_range(v.columns, m + 1 - v.columns);
  gemm<T>(rest, y, adjoint(v.row_range(v.columns - 1, rest.columns)), Update::subtract);
  const Dense<T> overlaps(v.columns, rest.columns);
  gemm<T>(overlaps, adjoint(w), rest);
  gemm<T>(rest, v, overlaps, Update::subtract);
}

}  // namespace

template <class T>
void reduce_to_hessenberg(Matrix<T> a, Matrix<T> q) {
  constexpr int64_t panel = 32;
  const int64_t n = a.rows;
  if (q.rows > 0) set_diagonal(q, 1);
  if (n <= 2) return;
  const Dense<T> vectors(n - 1, n - 2, Order::by_columns);
  set_diagonal<T>(vectors, 0);
  for (int64_t first = 0; first < n - 2; first += panel) {
    const int64_t m = n - first - 1;
    const Matrix<T> v = vectors.block(first, first, m, std::min(panel, m - 1));
    const Dense<T> w(m, v.columns, Order::by_columns);
    reduce_panel<T>(a.block(first + 1, first, m, m + 1), v, w);
    const Matrix<T> above = a.block(0, first + 1, first + 1, m);
    const Dense<T> overlaps(above.rows, v.columns);
    gemm<T>(overlaps, above, w);
    gemm<T>(above, overlaps, adjoint(v), Update::subtract);
  }
  if (q.rows > 0) form_reflectors<T>(vectors, q.block(1, 1, n - 1, n - 1));
}

template void reduce_to_hessenberg(Matrix<double>, Matrix<double>);
template void reduce_to_hessenberg(Matrix<Quad>, Matrix<Quad>);
template void reduce_to_hessenberg(Matrix<Complex<double>>, Matrix<Complex<double>>);
template void reduce_to_hessenberg(Matrix<Complex<Quad>>, Matrix<Complex<Quad>>);

}  // namespace qt::linalg
