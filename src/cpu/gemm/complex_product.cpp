// A complex product is one real product of twice the depth and width (Van Zee, 2020). A and C are read with their parts
// side by side, and each entry x + i y of B becomes the block [x, y; -y, x]. So each part of C is a single sum, with
// whatever accuracy the real product promises.
#include "cpu/gemm/matmul.h"
#include "cpu/quad_product/guards.h"
#include "runtime/function_ref.h"

namespace qt::cpu {
namespace {

template <class T>
using RealProduct = FunctionRef<void(Matrix<T>, Matrix<const T>, Matrix<const T>)>;

// Calls visit(i, j) for each entry, on any thread, in the order of memory.
template <class T, class F>
void walk(Matrix<T> a, const F& visit) {
  constexpr int64_t band = 8;
  const bool by_rows = a.column_stride <= a.row_stride;
  const Matrix<T> lines = by_rows ? a : a.transposed();
  parallel_for(lines.rows, round_up(grain_for(sizeof(T) / 2 * lines.columns), band), [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      for (int64_t k = 0; k < lines.columns; ++k) visit(by_rows ? line : k, by_rows ? k : line);
    }
  });
}

template <class T>
void as_real_product(Matrix<Complex<T>> c, ConstMatrix<Complex<T>> a, ConstMatrix<Complex<T>> b,
                     RealProduct<T> multiply) {
  if (c.rows == 0 || c.columns == 0) return;
  if (c.columns > 1 && (c.rows == 1 || c.column_stride != 1))
    return as_real_product<T>(c.transposed(), b.transposed(), a.transposed(), multiply);
  const bool scattered = a.columns > 1 && a.column_stride != 1;
  const Buffer<Complex<T>> gathered(scattered ? a.rows * a.columns : 0);
  if (scattered) {
    const auto rows = Matrix<Complex<T>>::row_major(gathered.data(), a.rows, a.columns);
    walk(rows, [=](int64_t i, int64_t j) { rows(i, j) = a(i, j); });
    a = rows;
  }
  const Buffer<T> buffer(4 * b.rows * b.columns);
  const Matrix<T> blocks = b.columns == 1 || b.row_stride < b.column_stride
                               ? Matrix<T>::row_major(buffer.data(), 2 * b.columns, 2 * b.rows).transposed()
                               : Matrix<T>::row_major(buffer.data(), 2 * b.rows, 2 * b.columns);
  walk(b, [=](int64_t i, int64_t j) {
    const Complex<T> z = b(i, j);
    blocks(2 * i, 2 * j) = blocks(2 * i + 1, 2 * j + 1) = z.re;
    blocks(2 * i, 2 * j + 1) = z.im;
    blocks(2 * i + 1, 2 * j) = -z.im;
  });
  multiply(interleaved(c), interleaved(a), blocks);
}

// A matrix with contiguous columns multiplies each part of a vector where it lies. A copy would take longer.
template <class T>
void combine_columns(Matrix<Complex<T>> y, ConstMatrix<Complex<T>> a, ConstMatrix<Complex<T>> x, Update update) {
  const Buffer<Complex<T>> buffer(2 * y.rows);
  const auto sums = Matrix<Complex<T>>::row_major(buffer.data(), 2, y.rows);
  for (const int part : {0, 1})
    gemm<T>(interleaved(sums).row_range(part, 1), part_of(x, part).transposed(), interleaved(a.transposed()));
  for (int64_t i = 0; i < y.rows; ++i) {
    const Complex<T> sum{sums(0, i).re - sums(1, i).im, sums(0, i).im + sums(1, i).re};
    y(i, 0) = update == Update::subtract ? y(i, 0) - sum : sum;
  }
}

template <class T>
void multiply_complex(Matrix<Complex<T>> c, ConstMatrix<Complex<T>> a, ConstMatrix<Complex<T>> b, Update update) {
  constexpr int64_t tiny_work = 128;
  if (c.rows == 0 || c.columns == 0) return;
  if (a.columns <= tiny_work / (c.rows * c.columns)) {
    for (int64_t i = 0; i < c.rows; ++i) {
      for (int64_t j = 0; j < c.columns; ++j) {
        Complex<T> total{};
        for (int64_t p = 0; p < a.columns; ++p) total += a(i, p) * b(p, j);
        c(i, j) = update == Update::subtract ? c(i, j) - total : total;
      }
    }
    return;
  }
  if (c.rows == 1 && c.columns > 1) return multiply_complex<T>(c.transposed(), b.transposed(), a.transposed(), update);
  if (c.columns == 1 && a.row_stride == 1 && a.column_stride != 1) return combine_columns<T>(c, a, b, update);
  as_real_product<T>(c, a, b, [&](Matrix<T> target, Matrix<const T> left, Matrix<const T> right) {
    if (target.columns > 2) return gemm<T>(target, left, right, update);
    // Two columns would leave most of a tile idle.
    for (const int j : {0, 1}) gemm<T>(target.column_range(j, 1), left, right.column_range(j, 1), update);
  });
}

}  // namespace

template <>
void gemm(Matrix<Complex<float>> c, ConstMatrix<Complex<float>> a, ConstMatrix<Complex<float>> b, Update update) {
  multiply_complex<float>(c, a, b, update);
}

template <>
void gemm(Matrix<Complex<double>> c, ConstMatrix<Complex<double>> a, ConstMatrix<Complex<double>> b, Update update) {
  multiply_complex<double>(c, a, b, update);
}

template <>
void gemm(Matrix<Complex<Quad>> c, ConstMatrix<Complex<Quad>> a, ConstMatrix<Complex<Quad>> b, Update update) {
  as_real_product<Quad>(c, a, b, [&](auto... matrices) { gemm<Quad>(matrices..., update); });
}

void subtract_product(Matrix<Complex<Quad>> c, ConstMatrix<Complex<Quad>> a, ConstMatrix<Complex<Quad>> b,
                      const Guards<Complex<Quad>>& guards) {
  as_real_product<Quad>(c, a, b, [&](auto target, auto left, auto right) {
    subtract_product(target, left, right, static_cast<const Guards<Quad>&>(guards));
  });
}

void quad_product(Matrix<Complex<Quad>> c, ConstMatrix<Complex<Quad>> a, ConstMatrix<Complex<Quad>> b,
                  ProductRoute route) {
  as_real_product<Quad>(c, a, b, [&](auto... matrices) { quad_product(matrices..., route); });
}

}  // namespace qt::cpu
