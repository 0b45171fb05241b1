#include "linalg/repeated_product.h"

#include "cpu/simd/product_kernels.h"
#include "runtime/progress.h"

namespace qt::linalg {

using cpu::kLanes;

void RepeatedProduct<double>::multiply(int64_t row, int64_t column, Matrix<const double> x, Matrix<double> y) const {
  const Matrix<const double> a = a_.block(row, column, y.rows, x.rows);
  count_work(a.rows * a.columns);
  if (!symmetric_) return gemm<double>(y, a, x);
  // Bands of equal area each add into their own vector. Their number depends on the size alone.
  const int64_t n = a.rows;
  const int64_t bands = n < 192 ? 1 : n < 1536 ? 2 : 8;
  const auto start = [&](int64_t band) {
    return std::llround(static_cast<double>(n) * std::sqrt(static_cast<double>(band) / static_cast<double>(bands)));
  };
  const Dense<double> partial(bands, round_up(n, 8));
  const cpu::ProductKernels& kernels = cpu::product_kernels();
  parallel_each(bands, 1, [&](int64_t band) {
    double* sums = &partial(band, 0);
    std::fill_n(sums, n, 0.0);
    for (int64_t i = start(band), end = start(band + 1); i < end; ++i) {
      sums[i] = kernels.dot_axpy(i, &a(i, 0), x.data, x.data[i], sums) + a(i, i) * x.data[i];
    }
  });
  std::copy_n(partial.data, n, y.data);
  for (int64_t band = 1; band < bands; ++band) kernels.doubles.axpy(n, 1, &partial(band, 0), y.data);
}

RepeatedProduct<Quad>::RepeatedProduct(Matrix<const Quad> a, bool symmetric)
    : rows_(a.rows, a.columns), vector_(1, a.columns) {
  parallel_each(divide_up(a.rows, kLanes), grain_for(64 * a.columns), [&](int64_t group) {
    for (int64_t j = 0; j < a.columns; ++j) {
      for (int64_t i = group * kLanes; i < (group + 1) * kLanes; ++i) {
        rows_.set(i, j, i >= a.rows ? Quad::zero() : symmetric && j > i ? a(j, i) : a(i, j));
      }
    }
  });
}

void RepeatedProduct<Quad>::multiply(int64_t row, int64_t column, Matrix<const Quad> x, Matrix<Quad> y) const {
  for (int64_t p = 0; p < x.rows; ++p) vector_.set(0, p, x(p, 0));
  const int64_t end = row + y.rows;
  parallel_each(divide_up(end, kLanes) - row / kLanes, grain_for(16 * x.rows + 400), [&](int64_t index) {
    const int64_t group = row / kLanes + index;
    const cpu::WindowDot dot(x.rows, vector_.terms(0), rows_.terms(group, column));
    for (int64_t i = std::max(row, group * kLanes); i < std::min(end, (group + 1) * kLanes); ++i) {
      y(i - row, 0) = dot.sum(static_cast<int>(i % kLanes)).rounded();
    }
  });
  count_work(y.rows * x.rows);
}

}  // namespace qt::linalg
