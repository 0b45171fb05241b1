// Halving the triangle turns nearly all of the work into products.
#include "linalg/solve/triangular.h"

#include "cpu/simd/product_kernels.h"
#include "linalg/runs.h"
#include "linalg/solve/crout.h"

namespace qt::linalg {
namespace {

// Complex numbers in hardware have no SIMD leaf, so they leave more to the products.
template <class T>
constexpr int64_t kLeafRows = kHasQuadParts<T> ? kCroutSteps
                              : kIsComplex<T>  ? 8
                                               : cpu::kSubstitutionRows;
// Blocks of columns start at multiples of this, to fill whole vectors.
constexpr int64_t kColumnStep = 32;

template <class T>
void substitute_quads(Matrix<const T> a, Diagonal diagonal, Matrix<T> b, const Guards<T>& guards) {
  // Each slab unpacks the triangle again, so they are as wide as leaves work for a few threads.
  parallel_for(b.columns, b.columns < 8 * kColumnStep ? kColumnStep : 2 * kColumnStep, [&](int64_t begin, int64_t end) {
    CroutSide<T> columns(b.column_range(begin, end - begin).transposed(), b.rows, guards);
    for (int64_t i = 0; i < b.rows; ++i) {
      columns.eliminate(i, 0, a.block(i, 0, 1, i).transposed());
      columns.divide(i, 0, diagonal == Diagonal::unit ? T(1) : a(i, i));
    }
  });
}

// Solves with a lower triangle.
template <class T>
void substitute(Matrix<const T> a, Diagonal diagonal, Matrix<T> b, const Guards<T>& guards) {
  if constexpr (kHasQuadParts<T>) {
    substitute_quads(a, diagonal, b, guards);
  } else if constexpr (kIsComplex<T>) {
    for (int64_t i = 0; i < b.rows; ++i) {
      T* row = &b(i, 0);
      for (int64_t p = 0; p < i; ++p) subtract_multiple(b.columns, a(i, p), &b(p, 0), row);
      if (diagonal == Diagonal::stored) divide_complex_run(b.columns, row, a(i, i));
    }
  } else {
    cpu::gemm_kernel<T>().substitute(a, diagonal == Diagonal::unit, b);
  }
}

// How many columns are left without the zero ones at the end.
template <class T>
int64_t occupied_columns(Matrix<T> b) {
  int64_t count = 0;
  for (int64_t i = b.rows - 1; i >= 0 && count < b.columns; --i) {
    int64_t end = b.columns;
    while (end > count && b(i, end - 1) == T{}) --end;
    count = end;
  }
  return std::min(b.columns, round_up(count, kColumnStep));
}

template <class T>
void solve_by_halves(Matrix<const T> a, Triangle triangle, Diagonal diagonal, Matrix<T> b, const Guards<T>& guards,
                     bool skips_zeros) {
  while (skips_zeros && b.rows > 1 && occupied_columns(b.row_range(0, 1)) == 0) {
    b = b.row_range(1, b.rows - 1);
    a = a.block(1, 1, b.rows, b.rows);
  }
  const int64_t n = a.rows;
  const bool lower = triangle == Triangle::lower;
  if (n <= kLeafRows<T>) {
    const Matrix<T> upside_down{&b(n - 1, 0), n, b.columns, -b.row_stride, b.column_stride};
    return substitute(lower ? a : a.reversed(), diagonal, lower ? b : upside_down, guards);
  }
  const int64_t top = round_up(n / 2, std::min(kLeafRows<T>, cpu::kSubstitutionRows));
  const int64_t first = lower ? 0 : top;
  const int64_t first_count = lower ? top : n - top;
  const int64_t second = lower ? top : 0;
  const int64_t second_count = n - first_count;
  const int64_t columns = skips_zeros ? occupied_columns(b.row_range(first, first_count)) : b.columns;
  const Matrix<T> known = b.block(first, 0, first_count, columns);
  const Matrix<T> rest = b.row_range(second, second_count);
  solve_by_halves(a.block(first, first, first_count, first_count), triangle, diagonal, known, guards, skips_zeros);
  subtract_product(rest.column_range(0, columns), a.block(second, first, second_count, first_count), known, guards);
  solve_by_halves(a.block(second, second, second_count, second_count), triangle, diagonal, rest, guards, skips_zeros);
}

// In hardware types, each thread takes its own slabs of columns: an even number, which depends on the shape alone. A
// quad product has work enough for all the threads, and is the faster the wider it is.
template <class T>
int64_t slab_count(Matrix<T> b) {
  if (kHasQuadParts<T>) return 1;
  return b.columns < 96 || b.rows < 32 ? divide_up(b.columns, 4096) : round_up(divide_up(b.columns, 288), 2);
}

}  // namespace

template <class T>
void solve_triangular(ConstMatrix<T> a, Triangle triangle, Diagonal diagonal, Matrix<T> b, const Guards<T>& guards) {
  if (b.rows == 0 || b.columns == 0) return;
  // The solution starts with zeros where B does, as the columns of an identity do, unless one is divided by zero.
  bool skips_zeros = triangle == Triangle::lower;
  for (int64_t i = 0; skips_zeros && diagonal == Diagonal::stored && i < a.rows; ++i)
    skips_zeros = a(i, i) != T{} && !math::isnan(a(i, i));
  parallel_for(b.columns, round_up(divide_up(b.columns, slab_count(b)), kColumnStep), [&](int64_t begin, int64_t end) {
    solve_by_halves<T>(a, triangle, diagonal, b.column_range(begin, end - begin), guards, skips_zeros);
  });
}

template <class T>
void solve_triangular(ConstMatrix<T> a, Triangle triangle, Diagonal diagonal, Matrix<T> b) {
  solve_triangular<T>(a, triangle, diagonal, b, b.rows > kLeafRows<T> && b.columns > 0 ? Guards<T>(b) : Guards<T>());
}

template void solve_triangular<float>(ConstMatrix<float>, Triangle, Diagonal, Matrix<float>);
template void solve_triangular<double>(ConstMatrix<double>, Triangle, Diagonal, Matrix<double>);
template void solve_triangular<Quad>(ConstMatrix<Quad>, Triangle, Diagonal, Matrix<Quad>);
template void solve_triangular<float>(ConstMatrix<float>, Triangle, Diagonal, Matrix<float>, const Guards<float>&);
template void solve_triangular<double>(ConstMatrix<double>, Triangle, Diagonal, Matrix<double>, const Guards<double>&);
template void solve_triangular<Quad>(ConstMatrix<Quad>, Triangle, Diagonal, Matrix<Quad>, const Guards<Quad>&);
template void solve_triangular<Complex<float>>(ConstMatrix<Complex<float>>, Triangle, Diagonal, Matrix<Complex<float>>);
template void solve_triangular<Complex<double>>(ConstMatrix<Complex<double>>, Triangle, Diagonal,
                                                Matrix<Complex<double>>);
template void solve_triangular<Complex<Quad>>(ConstMatrix<Complex<Quad>>, Triangle, Diagonal, Matrix<Complex<Quad>>);
template void solve_triangular<Complex<float>>(ConstMatrix<Complex<float>>, Triangle, Diagonal, Matrix<Complex<float>>,
                                               const Guards<Complex<float>>&);
template void solve_triangular<Complex<double>>(ConstMatrix<Complex<double>>, Triangle, Diagonal,
                                                Matrix<Complex<double>>, const Guards<Complex<double>>&);
template void solve_triangular<Complex<Quad>>(ConstMatrix<Complex<Quad>>, Triangle, Diagonal, Matrix<Complex<Quad>>,
                                              const Guards<Complex<Quad>>&);

}  // namespace qt::linalg
