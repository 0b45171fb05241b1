// Toledo's recursive LU (1997): halve the columns, and update with GEMM.
#include "linalg/solve/lu.h"

#include <Eigen/Core>
#include <algorithm>
#include <cmath>

#include "cpu/gemm/gemm.h"
#include "cpu/map/transpose.h"
#include "cpu/simd/product_kernels.h"
#include "number/bits.h"
#include "runtime/memory.h"

namespace qt::linalg {
namespace {

constexpr int64_t kLeafColumns = 16;

// Works on a copy stored by columns, where the long loops are contiguous.
template <class T>
void factor_panel(Matrix<T> panel, int64_t* pivots) {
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

}  // namespace

template <class T>
void factor_lu(Matrix<T> a, int64_t* pivots) {
  const int64_t steps = std::min(a.rows, a.columns);
  if (steps <= kLeafColumns) return factor_panel(a, pivots);
  const int64_t half = round_up(steps / 2, kLeafColumns);
  const Matrix<T> left = a.column_range(0, half);
  const Matrix<T> right = a.column_range(half, a.columns - half);
  const Matrix<T> top = right.row_range(0, half);
  const Matrix<T> bottom = right.row_range(half, a.rows - half);

  factor_lu(left, pivots);
  for (int64_t i = 0; i < half; ++i) swap_rows(right, i, pivots[i]);
  solve_triangular<T>(left.row_range(0, half), Triangle::lower, Diagonal::unit, top);
  cpu::gemm<T>(bottom, left.row_range(half, bottom.rows), top, cpu::Update::subtract);
  factor_lu(bottom, pivots + half);
  for (int64_t i = half; i < steps; ++i) swap_rows(left, i, pivots[i] += half);
}

template <class T>
std::vector<T> column_sizes(Matrix<const T> a, bool upper_only) {
  using Row = Eigen::Array<T, Eigen::Dynamic, 1>;
  std::vector<T> sizes(a.columns);
  for (int64_t i = 0; i < (upper_only ? std::min(a.rows, a.columns) : a.rows); ++i) {
    const int64_t first = upper_only ? i : 0;
    Eigen::Map<Row> largest(sizes.data() + first, a.columns - first);
    largest = largest.max(Eigen::Map<const Row>(&a(i, first), largest.size()).abs());
  }
  return sizes;
}

template std::vector<float> column_sizes(Matrix<const float>, bool);
template std::vector<double> column_sizes(Matrix<const double>, bool);
template void factor_lu<float>(Matrix<float>, int64_t*);
template void factor_lu<double>(Matrix<double>, int64_t*);

}  // namespace qt::linalg
