#include "linalg/orthogonal/qr.h"

#include <numeric>
#include <vector>

#include "linalg/solve/lu.h"

namespace qt::linalg {
namespace {

// Blocks of columns, which are halved in their turn (Elmroth and Gustavson, 2000).
template <class T>
void triangularize(Matrix<T> a, Matrix<T> v, Aligned aligned) {
  const int64_t block = std::min(reflector_block<T>(a.columns), divide_up(v.columns, 2));
  for (int64_t first = 0; first < v.columns; first += block) {
    check_interrupt();
    const int64_t width = std::min(block, v.columns - first);
    const Matrix<T> panel = a.block(first, first, a.rows - first, width);
    const Matrix<T> vectors = v.block(first, first, panel.rows, width);
    if (width == 1) {
      panel(0, 0) = make_reflector<T>(panel, vectors, aligned);
    } else {
      triangularize(panel, vectors, aligned);
    }
    apply_reflectors<T>(vectors, a.block(first, first + width, panel.rows, a.columns - first - width), true);
  }
}

// Copies A with a power of two for each column, which changes nothing but that column of R. One power for all could
// push a small column into underflow.
template <class T>
std::vector<int> copy_columns_into_range(Matrix<T> to, ConstMatrix<T> from) {
  copy_matrix(to, from);
  std::vector<int> powers(to.columns);
  for (int64_t j = 0; j < to.columns; ++j) {
    const Matrix<T> column = to.column_range(j, 1);
    powers[j] = power_into_range(column);
    for (int64_t i = 0; powers[j] != 0 && i < to.rows; ++i) column(i, 0) = scaled_by(column(i, 0), powers[j]);
  }
  return powers;
}

}  // namespace

template <class T>
void factor_qr(ConstMatrix<T> a, Matrix<T> v, Matrix<T> r, Aligned aligned) {
  const Dense<T> work(a.rows, a.columns, Order::by_columns);
  const std::vector<int> powers = copy_columns_into_range<T>(work, a);
  set_diagonal(v, 0);
  triangularize<T>(work, v, aligned);
  for_each_entry(
      r, [&](int64_t i, int64_t j) { r(i, j) = i <= j ? scaled_by(work(i, j), -powers[j]) : T{}; }, true);
}

template <class T>
int64_t order_columns(ConstMatrix<T> a, std::optional<RealOf<T>> tolerance, int64_t* order) {
  const Dense<T> work(a.rows, a.columns, Order::by_columns);
  const Dense<T> vector(a.rows, 1);
  // Lengths are compared within a column if there is a tolerance, and else across them.
  if (tolerance) {
    copy_columns_into_range<T>(work, a);
  } else {
    copy_into_range<T>(work, a);
  }
  std::iota(order, order + a.columns, 0);
  const auto length_from = [&](int64_t row, int64_t j) { return column_length(work.block(row, j, a.rows - row, 1)); };
  const auto swap = [&](int64_t j, int64_t k) {
    swap_rows(work.transposed(), j, k);
    std::swap(order[j], order[k]);
  };
  std::vector<RealOf<T>> lengths(a.columns);
  for (int64_t j = 0; j < a.columns; ++j) lengths[j] = length_from(0, j);

  int64_t rank = a.columns;
  for (int64_t j = 0; j < std::min(a.rows, rank); ++j) {
    check_interrupt();
    if (tolerance) {
      int64_t next = j;
      while (next < rank && (lengths[order[next]] == 0 || length_from(j, next) < *tolerance * lengths[order[next]]))
        ++next;
      std::rotate(work.data + j * a.rows, work.data + next * a.rows, work.data + a.columns * a.rows);
      std::rotate(order + j, order + next, order + a.columns);
      rank -= next - j;
    } else {
      for (int64_t k = j; k < a.columns; ++k) lengths[k] = length_from(j, k);
      swap(j, std::max_element(lengths.begin() + j, lengths.end()) - lengths.begin());
    }
    const Matrix<T> v = vector.row_range(j, a.rows - j);
    make_reflector<T>(work.block(j, j, v.rows, 1), v);
    apply_reflectors<T>(v, work.block(j, j + 1, v.rows, a.columns - j - 1), true);
  }
  return std::min(a.rows, rank);
}

template void factor_qr<double>(ConstMatrix<double>, Matrix<double>, Matrix<double>, Aligned);
template void factor_qr<Quad>(ConstMatrix<Quad>, Matrix<Quad>, Matrix<Quad>, Aligned);
template int64_t order_columns<double>(ConstMatrix<double>, std::optional<double>, int64_t*);
template int64_t order_columns<Quad>(ConstMatrix<Quad>, std::optional<Quad>, int64_t*);
template void factor_qr<Complex<double>>(ConstMatrix<Complex<double>>, Matrix<Complex<double>>, Matrix<Complex<double>>,
                                         Aligned);
template void factor_qr<Complex<Quad>>(ConstMatrix<Complex<Quad>>, Matrix<Complex<Quad>>, Matrix<Complex<Quad>>,
                                       Aligned);
template int64_t order_columns<Complex<double>>(ConstMatrix<Complex<double>>, std::optional<double>, int64_t*);
template int64_t order_columns<Complex<Quad>>(ConstMatrix<Complex<Quad>>, std::optional<Quad>, int64_t*);

}  // namespace qt::linalg
