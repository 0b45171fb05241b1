// The updates of a panel of steps wait as two thin factors, and then go in one product (Dongarra, Hammarling and
// Sorensen, 1989).
#include "linalg/orthogonal/reduction.h"

#include "linalg/orthogonal/householder.h"
#include "linalg/repeated_product.h"
#include "linalg/runs.h"

namespace qt::linalg {
namespace {

// A quad product must be deep to repay converting its entries.
template <class T>
constexpr int64_t kPanelSteps = kHasQuadParts<T> ? 48 : 24;

template <class T>
Matrix<T> tail(Matrix<T> a, int64_t row, int64_t column) {
  return a.block(row, column, a.rows - row, 1);
}

// Makes a complex matrix Hermitian, from its lower triangle.
template <class T>
void mirror_lower(Matrix<T> a) {
  for_each_entry(
      a,
      [a](int64_t i, int64_t j) {
        if (j >= i) a(i, j) = j == i ? T(a(i, i).re) : math::conj(a(j, i));
      },
      true);
}

// Two columns of zeros for each step.
template <class T>
Dense<T> thin_factor(int64_t rows, int64_t steps) {
  Dense<T> factor(rows, 2 * steps, Order::by_columns);
  std::fill_n(factor.data, 2 * steps * rows, T{});
  return factor;
}

// A - L R^T, where only the first `terms` columns of L and R count. They do not change once they do.
template <class T>
class Delayed {
 public:
  Delayed(Matrix<T> a, Matrix<T> left, Matrix<T> right, bool symmetric)
      : a_(a),
        right_(right),
        by_a_(a, symmetric),
        by_left_(left, false),
        by_right_(right.transposed(), false),
        scratch_(a.rows, 1),
        weights_(left.columns, 1) {}

  // A column from a row on. It lasts until the next call.
  Matrix<T> column(int64_t row, int64_t j, int64_t terms) {
    const Matrix<T> x = tail<T>(scratch_, row, 0);
    const Matrix<T> weights = weights_for(terms);
    for (int64_t i = 0; i < x.rows; ++i) x(i, 0) = a_(row + i, j);
    for (int64_t p = 0; p < terms; ++p) weights(p, 0) = right_(j, p);
    by_left_.multiply(row, 0, weights, x, Update::subtract);
    return x;
  }

  // Sets y to the bottom right block times v, times its reflector_factor(), which it returns. Reflecting the rows of
  // that block subtracts y v'.
  T reflection_update(Matrix<const T> v, Matrix<T> y, int64_t terms) {
    const int64_t row = a_.rows - y.rows;
    const int64_t first = a_.columns - v.rows;
    const Matrix<T> weights = weights_for(terms);
    by_a_.multiply(row, first, v, y, Update::assign);
    by_right_.multiply(0, first, v, weights, Update::assign);
    by_left_.multiply(row, 0, weights, y, Update::subtract);
    const T factor = reflector_factor<T>(v);
    multiply_runs(y.rows, y.data, factor, y.data);
    return factor;
  }

 private:
  // Takes in the new terms, and returns room for a weight for each term.
  Matrix<T> weights_for(int64_t terms) {
    for (; terms_ < terms; ++terms_) {
      by_left_.reload_column(terms_);
      by_right_.reload_row(terms_);
    }
    return weights_.row_range(0, terms);
  }

  Matrix<T> a_;
  Matrix<T> right_;
  RepeatedProduct<T> by_a_;
  RepeatedProduct<T> by_left_;
  RepeatedProduct<T> by_right_;
  Dense<T> scratch_;
  Dense<T> weights_;
  int64_t terms_ = 0;
};

}  // namespace

template <class T>
TwoDiagonals<RealOf<T>> tridiagonalize(Matrix<T> a, Matrix<T> v) {
  using Reals = std::vector<RealOf<T>>;
  TwoDiagonals<RealOf<T>> result{Reals(a.rows), Reals(a.rows)};
  set_diagonal(v, 0);
  for (int64_t first = 0; first < a.rows; first += kPanelSteps<T>) {
    const int64_t n = a.rows - first;
    const int64_t steps = std::min(kPanelSteps<T>, n);
    const Matrix<T> rest = a.block(first, first, n, n);
    const Dense<T> left = thin_factor<T>(n, steps);
    const Dense<T> right = thin_factor<T>(n, steps);
    if constexpr (kIsComplex<T>) mirror_lower(rest);
    Delayed<T> delayed(rest, left, right, true);
    for (int64_t j = 0; j < steps; ++j) {
      check_interrupt();
      const Matrix<T> column = delayed.column(j, j, 2 * j);
      result.diagonal[first + j] = math::real(column(0, 0));
      if (j + 1 == n) return result;
      const Matrix<T> u = tail(v, first + j, first + j);
      const Matrix<T> w = tail<T>(right, j + 1, 2 * j);
      result.beside[first + j] = make_reflector<T>(tail(column, 1, 0), u);
      // Reflecting both sides subtracts u w' + w u'.
      const T factor = delayed.reflection_update(u, w, 2 * j);
      const RealOf<T> overlap = math::real(math::conj(factor) * inner_product<T>(u, w)) / 2;
      T* w_again = &left(j + 1, 2 * j + 1);
      multiply_runs(kParts<T> * u.rows, overlap, parts_at(u.data), parts_at(w_again));
      subtract_runs(kParts<T> * u.rows, parts_at(w.data), parts_at(w_again), parts_at(w.data));
      std::copy_n(w.data, u.rows, w_again);
      std::copy_n(u.data, u.rows, &left(j + 1, 2 * j));
      std::copy_n(u.data, u.rows, &right(j + 1, 2 * j + 1));
      conjugate_in_place(right.block(j + 1, 2 * j, u.rows, 2));
    }
    subtract_lower<T>(rest.block(steps, steps, n - steps, n - steps), left.row_range(steps, n - steps),
                      right.row_range(steps, n - steps).transposed());
  }
  return result;
}

template <class T>
TwoDiagonals<RealOf<T>> bidiagonalize(Matrix<T> a, Matrix<T> left_vectors, Matrix<T> right_vectors) {
  using Reals = std::vector<RealOf<T>>;
  TwoDiagonals<RealOf<T>> result{Reals(a.columns), Reals(a.columns)};
  set_diagonal(left_vectors, 0);
  set_diagonal(right_vectors, 0);
  for (int64_t first = 0; first < a.columns; first += kPanelSteps<T>) {
    const int64_t m = a.rows - first;
    const int64_t n = a.columns - first;
    const int64_t steps = std::min(kPanelSteps<T>, n);
    const Matrix<T> rest = a.block(first, first, m, n);
    const Dense<T> left = thin_factor<T>(m, steps);
    const Dense<T> right = thin_factor<T>(n, steps);
    Delayed<T> upright(rest, left, right, false);
    Delayed<T> turned(rest.transposed(), right, left, false);
    for (int64_t j = 0; j < steps; ++j) {
      check_interrupt();
      const Matrix<T> u = tail(left_vectors, first + j, first + j);
      result.diagonal[first + j] = make_reflector<T>(upright.column(j, j, 2 * j), u);
      if (j + 1 == n) return result;
      copy_matrix(tail<T>(left, j, 2 * j), u);
      turned.reflection_update(conjugate(u), tail<T>(right, j + 1, 2 * j), 2 * j);

      const Matrix<T> v = tail(right_vectors, first + j, first + j);
      result.beside[first + j] = make_reflector<T>(turned.column(j + 1, j, 2 * j + 1), v);
      copy_matrix(tail<T>(right, j + 1, 2 * j + 1), v);
      upright.reflection_update(conjugate(v), tail<T>(left, j + 1, 2 * j + 1), 2 * j + 1);
    }
    gemm<T>(rest.block(steps, steps, m - steps, n - steps), left.row_range(steps, m - steps),
            right.row_range(steps, n - steps).transposed(), Update::subtract);
  }
  return result;
}

template TwoDiagonals<double> tridiagonalize<double>(Matrix<double>, Matrix<double>);
template TwoDiagonals<Quad> tridiagonalize<Quad>(Matrix<Quad>, Matrix<Quad>);
template TwoDiagonals<double> bidiagonalize<double>(Matrix<double>, Matrix<double>, Matrix<double>);
template TwoDiagonals<Quad> bidiagonalize<Quad>(Matrix<Quad>, Matrix<Quad>, Matrix<Quad>);
template TwoDiagonals<double> tridiagonalize<Complex<double>>(Matrix<Complex<double>>, Matrix<Complex<double>>);
template TwoDiagonals<Quad> tridiagonalize<Complex<Quad>>(Matrix<Complex<Quad>>, Matrix<Complex<Quad>>);
template TwoDiagonals<double> bidiagonalize<Complex<double>>(Matrix<Complex<double>>, Matrix<Complex<double>>,
                                                             Matrix<Complex<double>>);
template TwoDiagonals<Quad> bidiagonalize<Complex<Quad>>(Matrix<Complex<Quad>>, Matrix<Complex<Quad>>,
                                                         Matrix<Complex<Quad>>);

}  // namespace qt::linalg
