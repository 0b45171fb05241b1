// Toledo's recursive LU (1997): halve the columns, and update with a product.
#include "linalg/solve/lu.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "cpu/gemm/gemm.h"
#include "cpu/map/transpose.h"
#include "linalg/runs.h"
#include "linalg/solve/crout.h"
#include "number/bits.h"
#include "runtime/memory.h"

namespace qt::linalg {
namespace {

constexpr int64_t kPanelStep = 16;
template <class T>
constexpr int64_t kLeafColumns = kHasQuadParts<T> ? kCroutSteps : kPanelStep;

// The position of the first of the largest entries. As in LAPACK, a complex one is measured by |re| + |im|.
template <class T>
int64_t pivot_among(const T* entries, int64_t count) {
  const T largest = Eigen::Map<const Eigen::Array<T, Eigen::Dynamic, 1>>(entries, count).abs().maxCoeff();
  int64_t i = 0;
  while (i + 1 < count && std::abs(entries[i]) < largest) ++i;
  return i;
}

template <class T>
int64_t pivot_among(const Complex<T>* entries, int64_t count) {
  const auto is_smaller = [](Complex<T> x, Complex<T> y) { return rough_size(x) < rough_size(y); };
  return std::max_element(entries, entries + count, is_smaller) - entries;
}

// Between a matrix stored by rows and one stored by columns.
template <class T>
void copy_across(Matrix<T> to, Matrix<T> from) {
  if constexpr (kIsComplex<T>) {
    copy_matrix(to, from);
  } else {
    cpu::transpose(to.data, to.column_stride, from.data, from.row_stride, from.rows, from.columns);
  }
}

// Works on a copy stored by columns, where the long loops are contiguous.
template <class T>
void factor_panel(Matrix<T> panel, int64_t* pivots) {
  const Dense<T> a(panel.rows, panel.columns, Order::by_columns);
  copy_across<T>(a, panel);
  for (int64_t j = 0; j < std::min(a.rows, a.columns); ++j) {
    pivots[j] = j + pivot_among(&a(j, j), a.rows - j);
    swap_rows(a, j, pivots[j]);
    const T pivot = a(j, j);
    const int64_t below = a.rows - j - 1;
    if (pivot == T{} || below == 0) continue;
    if constexpr (kIsComplex<T>) {
      divide_complex_run(below, &a(j + 1, j), pivot);
    } else {
      Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>>(&a(j + 1, j), below) /= pivot;
    }
    for (int64_t k = j + 1; k < a.columns; ++k) subtract_multiple(below, a(j, k), &a(j + 1, j), &a(j + 1, k));
  }
  copy_across(panel.transposed(), a.transposed());
}

// Step j finishes column j of L and row j of U.
template <class T>
void factor_quad_panel(Matrix<T> a, int64_t* pivots, const Guards<T>& guards) {
  const int64_t steps = std::min(a.rows, a.columns);
  CroutSide<T> lower(a, steps, guards);
  CroutSide<T> upper(a.transposed(), steps, guards);
  for (int64_t j = 0; j < steps; ++j) {
    lower.eliminate(j, j, a.block(0, j, j, 1));
    pivots[j] = lower.largest_sum(j, j);
    if (pivots[j] != j) lower.swap(j, pivots[j]);
    a(j, j) = lower.rounded_sum(j, j);
    lower.divide(j, j + 1, a(j, j) == T{} ? T(1) : a(j, j));
    upper.eliminate(j, j + 1, a.block(j, 0, 1, j).transposed());
    upper.divide(j, j + 1, T(1));
  }
}

template <class T>
void factor_columns(Matrix<T> a, int64_t* pivots, const Guards<T>& guards) {
  const int64_t steps = std::min(a.rows, a.columns);
  if (steps <= kLeafColumns<T>) {
    if constexpr (kHasQuadParts<T>) {
      return factor_quad_panel(a, pivots, guards);
    } else {
      return factor_panel(a, pivots);
    }
  }
  const int64_t half = round_up(steps / 2, kPanelStep);
  const Matrix<T> left = a.column_range(0, half);
  const Matrix<T> right = a.column_range(half, a.columns - half);
  const Matrix<T> top = right.row_range(0, half);
  const Matrix<T> bottom = right.row_range(half, a.rows - half);

  factor_columns(left, pivots, guards);
  for (int64_t i = 0; i < half; ++i) {
    swap_rows(right, i, pivots[i]);
    guards.swap_rows(right, i, pivots[i]);
  }
  solve_triangular<T>(left.row_range(0, half), Triangle::lower, Diagonal::unit, top, guards);
  subtract_product(bottom, left.row_range(half, bottom.rows), top, guards);
  factor_columns(bottom, pivots + half, guards);
  for (int64_t i = half; i < steps; ++i) swap_rows(left, i, pivots[i] += half);
}

template <class T>
void raise_sizes(T* sizes, const T* row, int64_t count) {
  using Row = Eigen::Array<T, Eigen::Dynamic, 1>;
  Eigen::Map<Row> largest(sizes, count);
  largest = largest.max(Eigen::Map<const Row>(row, count).abs());
}

void raise_sizes(Quad* sizes, const Quad* row, int64_t count) {
  for (int64_t j = 0; j < count; ++j) {
    const Uint128 size = row[j].magnitude_bits();
    if (size > sizes[j].bits() && !row[j].is_nan()) sizes[j] = Quad::from_bits(size);
  }
}

}  // namespace

template <class T>
void factor_lu(Matrix<T> a, int64_t* pivots) {
  factor_columns(a, pivots, std::min(a.rows, a.columns) > kLeafColumns<T> ? Guards<T>(a) : Guards<T>());
}

template <class T>
void factor_lu(Matrix<T> a, int64_t* pivots, const Guards<T>& guards) {
  factor_columns(a, pivots, guards);
}

template <class T>
std::vector<RealOf<T>> column_sizes(Matrix<const T> a, bool upper_only) {
  std::vector<RealOf<T>> sizes(kParts<T> * a.columns);
  for (int64_t i = 0; i < (upper_only ? std::min(a.rows, a.columns) : a.rows); ++i) {
    const int64_t first = upper_only ? i : 0;
    raise_sizes(sizes.data() + kParts<T> * first, parts_at(&a(i, first)), kParts<T> * (a.columns - first));
  }
  for (int64_t j = 0; kIsComplex<T> && j < a.columns; ++j) sizes[j] = std::max(sizes[2 * j], sizes[2 * j + 1]);
  sizes.resize(a.columns);
  return sizes;
}

template std::vector<float> column_sizes(Matrix<const float>, bool);
template std::vector<double> column_sizes(Matrix<const double>, bool);
template std::vector<Quad> column_sizes(Matrix<const Quad>, bool);
template void factor_lu<float>(Matrix<float>, int64_t*);
template void factor_lu<double>(Matrix<double>, int64_t*);
template void factor_lu<Quad>(Matrix<Quad>, int64_t*);
template void factor_lu<float>(Matrix<float>, int64_t*, const Guards<float>&);
template void factor_lu<double>(Matrix<double>, int64_t*, const Guards<double>&);
template void factor_lu<Quad>(Matrix<Quad>, int64_t*, const Guards<Quad>&);
template std::vector<float> column_sizes(Matrix<const Complex<float>>, bool);
template std::vector<double> column_sizes(Matrix<const Complex<double>>, bool);
template std::vector<Quad> column_sizes(Matrix<const Complex<Quad>>, bool);
template void factor_lu<Complex<float>>(Matrix<Complex<float>>, int64_t*);
template void factor_lu<Complex<double>>(Matrix<Complex<double>>, int64_t*);
template void factor_lu<Complex<Quad>>(Matrix<Complex<Quad>>, int64_t*);

}  // namespace qt::linalg
