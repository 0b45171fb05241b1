#include "linalg/orthogonal/eigh.h"

#include "linalg/orthogonal/divide_and_conquer.h"
#include "linalg/orthogonal/householder.h"

namespace qt::linalg {

template <class T>
void eigh(ConstMatrix<T> a, RealOf<T>* values, Matrix<T> vectors) {
  using Real = RealOf<T>;
  const int64_t n = a.rows;
  const Dense<T> work(n, n);
  const Dense<T> reflectors(n - 1, n - 1, Order::by_columns);
  const int power = copy_into_range<T>(work, a);
  TwoDiagonals<Real> reduced = tridiagonalize<T>(work, reflectors);
  const auto rows = Matrix<Real>::row_major(parts_at(work.data), n, n);
  tridiagonal_eigen<Real>(reduced, rows);
  const std::vector<int64_t> order = increasing_order(reduced.diagonal.data(), n);
  for (int64_t j = 0; j < n; ++j) values[j] = scaled_by(reduced.diagonal[order[j]], -power);
  if (vectors.columns == 0) return;

  for_each_entry(
      vectors, [&](int64_t i, int64_t j) { vectors(i, j) = rows(order[j], i); }, true);
  apply_reflectors<T>(reflectors, vectors.row_range(1, n - 1));
  parallel_each(n, grain_for(8 * n), [&](int64_t j) { settle_phase(vectors.column_range(j, 1)); });
}

template void eigh<double>(ConstMatrix<double>, double*, Matrix<double>);
template void eigh<Quad>(ConstMatrix<Quad>, Quad*, Matrix<Quad>);
template void eigh<Complex<double>>(ConstMatrix<Complex<double>>, double*, Matrix<Complex<double>>);
template void eigh<Complex<Quad>>(ConstMatrix<Complex<Quad>>, Quad*, Matrix<Complex<Quad>>);

}  // namespace qt::linalg
