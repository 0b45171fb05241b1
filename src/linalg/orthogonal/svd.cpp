#include "linalg/orthogonal/svd.h"

#include "linalg/orthogonal/divide_and_conquer.h"
#include "linalg/orthogonal/qr.h"

namespace qt::linalg {
namespace {

// U starts as the identity.
template <class T>
void decompose(Matrix<T> a, RealOf<T>* values, Matrix<T> u, Matrix<T> v) {
  using Real = RealOf<T>;
  const int64_t n = a.columns;
  const bool with_vectors = v.columns > 0;
  const Dense<T> reflectors(a.rows, n, Order::by_columns);
  // Half of a reduction's work is on single vectors, so a tall matrix is first made square.
  if (2 * a.rows >= 3 * n) {
    const Dense<T> r(n, n);
    factor_qr<T>(a, reflectors, r);
    decompose<T>(r, values, u.block(0, 0, n, v.columns), v);
  } else {
    const Dense<T> right_reflectors(n - 1, n - 1, Order::by_columns);
    TwoDiagonals<Real> reduced = bidiagonalize<T>(a, reflectors, right_reflectors);
    const auto left = Matrix<Real>::row_major(parts_at(a.data), n, n);
    const Dense<Real> right(n, n);
    bidiagonal_svd<Real>(reduced, left, right);
    std::vector<int64_t> order = increasing_order(reduced.diagonal.data(), n);
    std::reverse(order.begin(), order.end());
    for (int64_t j = 0; j < n; ++j) values[j] = reduced.diagonal[order[j]];
    for_each_entry(
        v,
        [&](int64_t i, int64_t j) {
          u(i, j) = left(order[j], i);
          v(i, j) = right(order[j], i);
        },
        true);
    if (with_vectors) apply_reflectors<T>(right_reflectors, v.row_range(1, n - 1));
  }
  if (with_vectors) apply_reflectors<T>(reflectors, u);
}

}  // namespace

template <class T>
void svd(ConstMatrix<T> a, RealOf<T>* values, Matrix<T> u, Matrix<T> v) {
  if (a.rows < a.columns) return svd<T>(a.transposed(), values, v, u);
  set_diagonal(u, 1);
  if (a.columns == 0) return;
  const Dense<T> work(a.rows, a.columns);
  const int power = copy_into_range<T>(work, a);
  decompose<T>(work, values, u, v);
  for (int64_t j = 0; j < a.columns; ++j) values[j] = scaled_by(values[j], -power);
  parallel_each(v.columns, grain_for(8 * a.rows),
                [&](int64_t j) { turn_column(u.column_range(j, 1), settle_phase(v.column_range(j, 1))); });
}

template void svd<double>(ConstMatrix<double>, double*, Matrix<double>, Matrix<double>);
template void svd<Quad>(ConstMatrix<Quad>, Quad*, Matrix<Quad>, Matrix<Quad>);
template void svd<Complex<double>>(ConstMatrix<Complex<double>>, double*, Matrix<Complex<double>>,
                                   Matrix<Complex<double>>);
template void svd<Complex<Quad>>(ConstMatrix<Complex<Quad>>, Quad*, Matrix<Complex<Quad>>, Matrix<Complex<Quad>>);

}  // namespace qt::linalg
