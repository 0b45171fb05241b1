// Halving the triangle turns nearly all of the work into GEMM.
#include "linalg/triangular.h"

#include <Eigen/Core>

#include "core/bits.h"
#include "core/threads.h"
#include "kernels/gemm.h"

namespace qt::linalg {
namespace {

constexpr int64_t kLeafSize = 8;
constexpr int64_t kLeafColumns = 512;

template <class T>
void solve_leaf(Matrix<const T> a, Triangle triangle, Diagonal diagonal, Matrix<T> b) {
  using Rows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  parallel_for(b.columns, kLeafColumns, [&](int64_t first, int64_t end) {
    Eigen::Map<Rows, Eigen::Unaligned, Eigen::OuterStride<>> x(&b(0, first), b.rows, end - first,
                                                               Eigen::OuterStride<>(b.row_stride));
    const auto in_order = [&](int64_t step) { return triangle == Triangle::lower ? step : a.rows - 1 - step; };
    for (int64_t step = 0; step < a.rows; ++step) {
      const int64_t i = in_order(step);
      for (int64_t earlier = 0; earlier < step; ++earlier)
        x.row(i) -= a(i, in_order(earlier)) * x.row(in_order(earlier));
      if (diagonal == Diagonal::stored) x.row(i) /= a(i, i);
    }
  });
}

}  // namespace

template <class T>
void solve_triangular(ConstMatrix<T> a, Triangle triangle, Diagonal diagonal, Matrix<T> b) {
  const int64_t n = a.rows;
  if (n <= kLeafSize) return solve_leaf(a, triangle, diagonal, b);
  const int64_t top = round_up(n / 2, kLeafSize);
  const bool lower = triangle == Triangle::lower;
  const int64_t first = lower ? 0 : top;
  const int64_t first_count = lower ? top : n - top;
  const int64_t second = lower ? top : 0;
  const int64_t second_count = n - first_count;
  const Matrix<T> known = b.row_range(first, first_count);
  const Matrix<T> rest = b.row_range(second, second_count);
  solve_triangular(a.block(first, first, first_count, first_count), triangle, diagonal, known);
  kernels::gemm<T>(rest, a.block(second, first, second_count, first_count), known, kernels::Update::subtract);
  solve_triangular(a.block(second, second, second_count, second_count), triangle, diagonal, rest);
}

template void solve_triangular<float>(ConstMatrix<float>, Triangle, Diagonal, Matrix<float>);
template void solve_triangular<double>(ConstMatrix<double>, Triangle, Diagonal, Matrix<double>);

}  // namespace qt::linalg
