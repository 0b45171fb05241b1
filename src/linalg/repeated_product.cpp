#include "linalg/repeated_product.h"

#include "cpu/simd/product_kernels.h"
#include "runtime/progress.h"

namespace qt::linalg {

using cpu::kLanes;

void RepeatedProduct<double>::multiply(int64_t row, int64_t column, Matrix<const double> x, Matrix<double> y,
                                       Update update) const {
  const Matrix<const double> a = a_.block(row, column, y.rows, x.rows);
  count_work(a.rows * a.columns);
  if (!symmetric_) return gemm<double>(y, a, x, update);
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
    : a_(a), rows_(a.rows, a.columns), vector_(1, a.columns) {
  parallel_each(divide_up(a.rows, kLanes), grain_for(32 * a.columns), [&](int64_t group) {
    const int64_t first = group * kLanes;
    const int64_t end = std::min(a.rows, first + kLanes);
    rows_.load(group, 0, a.block(first, 0, end - first, symmetric ? end : a.columns));
    if (!symmetric) return;
    rows_.load(group, end, a.transposed().block(first, end, end - first, a.columns - end));
    for (int64_t j = first; j < end; ++j) {
      for (int64_t i = first; i < j; ++i) rows_(i, j).set(a(j, i));
    }
  });
}

void RepeatedProduct<Quad>::reload_row(int64_t i) const {
  for (int64_t j = 0; j < a_.columns; ++j) rows_(i, j).set(a_(i, j));
}

void RepeatedProduct<Quad>::reload_column(int64_t j) const {
  for (int64_t i = 0; i < a_.rows; i += kLanes)
    rows_.load(i / kLanes, j, a_.block(i, j, std::min<int64_t>(kLanes, a_.rows - i), 1));
}

void RepeatedProduct<Quad>::multiply(int64_t row, int64_t column, Matrix<const Quad> x, Matrix<Quad> y,
                                     Update update) const {
  vector_.load(0, 0, x.transposed());
  const auto window_dot = cpu::quad_product_kernels().window_dot;
  const Guards<Quad> rounding;
  cpu::for_each_group(row, row + y.rows, x.rows, [&](int64_t group, int64_t begin, int64_t end) {
    cpu::WindowNumbers<kLanes> sums;
    const Matrix<Quad> entries = y.row_range(begin - row, end - begin).transposed();
    if (entries.columns < kLanes) sums.clear(1);
    if (update == Update::subtract) rounding.read(entries, sums.terms(), begin % kLanes);
    window_dot(x.rows, vector_.terms(0), rows_.terms(group, column), sums.terms(), update);
    rounding.write(entries, sums.terms(), begin % kLanes);
  });
  count_work(y.rows * x.rows);
}

void RepeatedProduct<Complex<double>>::multiply(int64_t row, int64_t column, Matrix<const T> x, Matrix<T> y,
                                                Update update) const {
  count_work(4 * y.rows * x.rows);
  gemm<T>(y, a_.block(row, column, y.rows, x.rows), x, update);
}

void RepeatedProduct<Complex<Quad>>::multiply(int64_t row, int64_t column, Matrix<const T> x, Matrix<T> y,
                                              Update update) const {
  // The imaginary part of A multiplies i x. To add that product, it subtracts the one with -i x.
  const Dense<T> turned(x.rows, 1);
  for (int64_t i = 0; i < x.rows; ++i)
    turned(i, 0) = update == Update::subtract ? T{-x(i, 0).im, x(i, 0).re} : T{x(i, 0).im, -x(i, 0).re};
  for (const int part : {0, 1}) {
    real_.multiply(row, column, part_of(x, part), part_of(y, part), update);
    imaginary_.multiply(row, column, part_of(turned, part), part_of(y, part), Update::subtract);
  }
}

}  // namespace qt::linalg
