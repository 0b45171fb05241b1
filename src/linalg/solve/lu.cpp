// Toledo's recursive LU (1997): halve the columns, and update with a product.
#include "linalg/solve/lu.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "cpu/gemm/gemm.h"
#include "cpu/map/transpose.h"
#include "cpu/simd/product_kernels.h"
#include "linalg/solve/crout.h"
#include "number/bits.h"
#include "runtime/memory.h"

namespace qt::linalg {
namespace {

constexpr int64_t kPanelStep = 16;
template <class T>
constexpr int64_t kLeafColumns = std::is_same_v<T, Quad> ? kCroutSteps : kPanelStep;

// Works on a copy stored by columns, where the long loops are contiguous.
template <class T>
void factor_panel(Matrix<T> panel, int64_t* pivots, const Guards<T>& /*guards*/) {
  const Dense<T> a(panel.rows, panel.columns, Order::by_columns);
  cpu::transpose(a.data, a.column_stride, panel.data, panel.row_stride, a.rows, a.columns);
  const auto below = [&](int64_t i, int64_t j) {
    return Eigen::Map<Eigen::Array<T, Eigen::Dynamic, 1>>(&a(i, j), a.rows - i);
  };
  const auto axpy = cpu::gemm_kernel<T>().axpy;
  for (int64_t j = 0; j < std::min(a.rows, a.columns); ++j) {
    const T largest = below(j, j).abs().maxCoeff();
    for (pivots[j] = j; pivots[j] + 1 < a.rows && std::abs(a(pivots[j], j)) < largest;) ++pivots[j];
    swap_rows(a, j, pivots[j]);
    const T pivot = a(j, j);
    if (pivot == 0 || j + 1 == a.rows) continue;
    below(j + 1, j) /= pivot;
    for (int64_t k = j + 1; k < a.columns; ++k) axpy(a.rows - j - 1, -a(j, k), &a(j + 1, j), &a(j + 1, k));
  }
  cpu::transpose(panel.data, panel.row_stride, a.data, a.column_stride, a.columns, a.rows);
}

// Step j finishes column j of L and row j of U.
void factor_panel(Matrix<Quad> a, int64_t* pivots, const Guards<Quad>& guards) {
  const int64_t steps = std::min(a.rows, a.columns);
  CroutSide lower(a, steps, guards);
  CroutSide upper(a.transposed(), steps, guards);
  for (int64_t j = 0; j < steps; ++j) {
    lower.eliminate(j, j, a);
    int64_t best = j;
    for (int64_t i = j + 1; i < a.rows; ++i) best = lower.sum(i, j).exceeds(lower.sum(best, j)) ? i : best;
    pivots[j] = best;
    if (best != j) lower.swap(j, best);
    a(j, j) = lower.rounded_sum(j, j);
    lower.divide(j, j + 1, a(j, j).is_zero() ? 1 : a(j, j));
    upper.eliminate(j, j + 1, a.transposed());
    upper.divide(j, j + 1, 1);
  }
}

template <class T>
void factor_columns(Matrix<T> a, int64_t* pivots, const Guards<T>& guards) {
  const int64_t steps = std::min(a.rows, a.columns);
  if (steps <= kLeafColumns<T>) return factor_panel(a, pivots, guards);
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
std::vector<T> column_sizes(Matrix<const T> a, bool upper_only) {
  std::vector<T> sizes(a.columns);
  for (int64_t i = 0; i < (upper_only ? std::min(a.rows, a.columns) : a.rows); ++i) {
    const int64_t first = upper_only ? i : 0;
    raise_sizes(sizes.data() + first, &a(i, first), a.columns - first);
  }
  return sizes;
}

template std::vector<float> column_sizes(Matrix<const float>, bool);
template std::vector<double> column_sizes(Matrix<const double>, bool);
template std::vector<Quad> column_sizes(Matrix<const Quad>, bool);
template void factor_lu<float>(Matrix<float>, int64_t*);
template void factor_lu<double>(Matrix<double>, int64_t*);
template void factor_lu<Quad>(Matrix<Quad>, int64_t*);

}  // namespace qt::linalg
