#include "linalg/schur/vectors.h"

namespace qt::linalg {
namespace {

// Solves row i of a column, whose sum is in place. The column is scaled down before an entry would grow large, so that
// no sum overflows.
template <class T>
void divide_by_gap(T diagonal, T value, Matrix<T> x, int64_t i) {
  using Real = RealOf<T>;
  constexpr int most_growth = 16;
  // Equal eigenvalues count as one rounding error apart.
  const int least = std::max(exponent_of(value) - std::numeric_limits<Real>::digits + 1,
                             1 - float_format(dtype_of<Real>()).max_exponent);
  T gap = diagonal - value;
  if (exponent_of(gap) < least) gap = scaled_by(Real(1), least);
  const int growth = exponent_of(x(i, 0)) - exponent_of(gap);
  for (int64_t k = 0; growth > most_growth && k < x.rows; ++k) x(k, 0) = scaled_by(x(k, 0), -growth);
  x(i, 0) /= gap;
}

// Overwrites column j of X with a multiple of (T - values[j] I)^-1 times it. If `above`, X is upper triangular, and its
// diagonal is taken as solved.
template <class T>
void substitute_back(Matrix<const T> form, const std::vector<T>& values, Matrix<T> x, bool above) {
  constexpr int64_t band = 32;
  // Takes the solved rows from `first` to `end` out of `count` rows before them.
  const auto subtract = [&](int64_t count, int64_t first, int64_t end) {
    if (first == end) return;
    const Matrix<T> columns = above ? x.column_range(first, x.columns - first) : x;
    gemm<T>(columns.row_range(first - count, count), form.block(first - count, first, count, end - first),
            columns.row_range(first, end - first), Update::subtract);
  };
  for (int64_t end = x.rows; end > 0; end -= band) {
    const int64_t first = std::max<int64_t>(0, end - band);
    subtract(end - first, end, x.rows);
    for (int64_t i = end - 1; i >= first; --i) {
      check_interrupt();
      subtract(1, i + 1, end);
      for (int64_t j = above ? i + 1 : 0; j < x.columns; ++j)
        divide_by_gap(form(i, i), values[j], x.column_range(j, 1), i);
    }
  }
}

}  // namespace

template <class T>
void own_vectors(const BalancedSchur<T>& schur, Matrix<T> vectors) {
  const Dense<T> x(vectors.rows, vectors.rows);
  set_diagonal<T>(x, 1);
  substitute_back<T>(schur.form, schur.values(), x, true);
  multiply_by_triangle<T>(vectors, schur.basis, x);
}

template <class T>
void vectors_for(const BalancedSchur<T>& schur, const std::vector<T>& values, Matrix<T> vectors) {
  const Dense<T> x(vectors.rows, vectors.columns);
  // Any start will do that has no pattern in common with the matrix, or with another start.
  for_each_entry<T>(x,
                    [&](int64_t i, int64_t j) { x(i, j) = T(std::cos(static_cast<double>((i + 1) * (i + j + 1)))); });
  substitute_back<T>(schur.form, values, x, false);
  gemm<T>(vectors, schur.basis, x);
}

template void own_vectors(const BalancedSchur<Complex<double>>&, Matrix<Complex<double>>);
template void own_vectors(const BalancedSchur<Complex<Quad>>&, Matrix<Complex<Quad>>);
template void vectors_for(const BalancedSchur<Complex<double>>&, const std::vector<Complex<double>>&,
                          Matrix<Complex<double>>);
template void vectors_for(const BalancedSchur<Complex<Quad>>&, const std::vector<Complex<Quad>>&,
                          Matrix<Complex<Quad>>);

}  // namespace qt::linalg
