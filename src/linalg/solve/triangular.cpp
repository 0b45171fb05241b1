// Halving the triangle turns nearly all of the work into GEMM. Each thread takes its own slabs of columns.
#include "linalg/solve/triangular.h"

#include "cpu/simd/product_kernels.h"

namespace qt::linalg {
namespace {

template <class T>
void solve_slab(Matrix<const T> a, Triangle triangle, Diagonal diagonal, Matrix<T> b) {
  const int64_t n = a.rows;
  const bool lower = triangle == Triangle::lower;
  if (n <= cpu::kSubstitutionRows) {
    const Matrix<T> upside_down{&b(n - 1, 0), n, b.columns, -b.row_stride, 1};
    return cpu::gemm_kernel<T>().substitute(lower ? a : a.reversed(), diagonal == Diagonal::unit,
                                            lower ? b : upside_down);
  }
  const int64_t top = round_up(n / 2, cpu::kSubstitutionRows);
  const int64_t first = lower ? 0 : top;
  const int64_t first_count = lower ? top : n - top;
  const int64_t second = lower ? top : 0;
  const int64_t second_count = n - first_count;
  const Matrix<T> known = b.row_range(first, first_count);
  const Matrix<T> rest = b.row_range(second, second_count);
  solve_slab(a.block(first, first, first_count, first_count), triangle, diagonal, known);
  gemm<T>(rest, a.block(second, first, second_count, first_count), known, Update::subtract);
  solve_slab(a.block(second, second, second_count, second_count), triangle, diagonal, rest);
}

}  // namespace

template <class T>
void solve_triangular(ConstMatrix<T> a, Triangle triangle, Diagonal diagonal, Matrix<T> b) {
  if (b.rows == 0 || b.columns == 0) return;
  // An even number of slabs, which depends on the shape alone.
  const int64_t slabs =
      b.columns < 96 || b.rows < 32 ? divide_up(b.columns, 4096) : round_up(divide_up(b.columns, 288), 2);
  parallel_for(b.columns, round_up(divide_up(b.columns, slabs), 32), [&](int64_t begin, int64_t end) {
    // The solution starts with zeros where B does, as the columns of an identity do.
    const auto is_zero = [&](int64_t i) {
      return std::all_of(&b(i, begin), &b(i, begin) + (end - begin), [](T x) { return x == 0; });
    };
    int64_t skipped = 0;
    while (triangle == Triangle::lower && diagonal == Diagonal::unit && skipped + 1 < b.rows && is_zero(skipped))
      ++skipped;
    const int64_t n = b.rows - skipped;
    solve_slab<T>(a.block(skipped, skipped, n, n), triangle, diagonal, b.block(skipped, begin, n, end - begin));
  });
}

template void solve_triangular<float>(ConstMatrix<float>, Triangle, Diagonal, Matrix<float>);
template void solve_triangular<double>(ConstMatrix<double>, Triangle, Diagonal, Matrix<double>);

}  // namespace qt::linalg
