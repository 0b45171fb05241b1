// Halving the matrix turns nearly all of the work into products.
#include "linalg/solve/cholesky.h"

#include <vector>

#include "cpu/map/transpose.h"
#include "linalg/solve/crout.h"
#include "linalg/solve/triangular.h"

namespace qt::linalg {
namespace {

// A product wastes work above the diagonal, so Crout's order leads for longer here than in LU.
template <class T>
constexpr int64_t kLeafSize = kHasQuadParts<T> ? 4 * kCroutSteps : 16;

// Each of these returns the order of the largest leading minor that it could factor.

template <class T>
int64_t factor_leaf(Matrix<T> a) {
  for (int64_t j = 0; j < a.rows; ++j) {
    const RealOf<T> pivot = math::real(a(j, j));
    if (!(pivot > 0) || math::isinf(pivot)) return j;
    const RealOf<T> root = math::sqrt(pivot);
    a(j, j) = root;
    for (int64_t k = j + 1; k < a.rows; ++k) a(j, k) /= root;
    for (int64_t i = j + 1; i < a.rows; ++i) {
      for (int64_t k = i; k < a.rows; ++k) a(i, k) -= math::conj(a(j, i)) * a(j, k);
    }
  }
  return a.rows;
}

template <class T>
int64_t factor_quad_leaf(Matrix<T> a, const Guards<T>& guards) {
  CroutSide<T> lower(a.transposed(), a.rows, guards);
  for (int64_t j = 0; j < a.rows; ++j) {
    lower.eliminate(j, j, conjugate(a.block(0, j, j, 1)));
    const Wide pivot = lower.sum(j, j).is_finite() ? lower.sum(j, j).long_sum().widened() : Wide();
    if (pivot.is_zero() || pivot.is_negative()) return j;
    a(j, j) = square_root(pivot).rounded();
    lower.divide(j, j + 1, a(j, j));
  }
  return a.rows;
}

template <class T>
int64_t factor_by_halves(Matrix<T> a, const Guards<T>& guards) {
  if (a.rows <= kLeafSize<T>) {
    if constexpr (kHasQuadParts<T>) {
      return factor_quad_leaf(a, guards);
    } else {
      return factor_leaf(a);
    }
  }
  const int64_t top = round_up(a.rows / 2, 8);
  const int64_t rest = a.rows - top;
  const Matrix<T> corner = a.block(0, 0, top, top);
  const Matrix<T> side = a.block(0, top, top, rest);
  const Matrix<T> bottom = a.block(top, top, rest, rest);
  if (const int64_t reached = factor_by_halves(corner, guards); reached < top) return reached;
  solve_triangular<T>(adjoint(corner), Triangle::lower, Diagonal::stored, side, guards);
  subtract_lower(bottom.transposed(), side.transposed(), conjugate(side), guards);
  return top + factor_by_halves(bottom, guards);
}

// What lies below the diagonal is scratch, but must hold numbers.
template <class T>
void copy_upper(Matrix<T> u, Matrix<const T> a) {
  constexpr int64_t band = 32;
  parallel_for(u.rows, band, [&](int64_t begin, int64_t end) {
    int64_t copied = u.rows;
    if constexpr (std::is_floating_point_v<T>) {
      if (a.row_stride == 1 && end < u.rows) {
        cpu::transpose(&u(begin, end), u.row_stride, &a(begin, end), a.column_stride, u.rows - end, end - begin);
        copied = end;
      }
    }
    for (int64_t i = begin; i < end; ++i) {
      std::fill_n(&u(i, 0), i, T{});
      for (int64_t j = i; j < copied; ++j) u(i, j) = a(i, j);
      u(i, i) = math::real(u(i, i));
    }
  });
}

// Powers of two for the rows and columns whose diagonal entries are so small that their products would underflow. It is
// empty if there are none.
template <class T>
std::vector<int> lifting_powers(Matrix<T> a) {
  const FloatFormat format = float_format(dtype_of<RealOf<T>>());
  const auto least = scaled_by(RealOf<T>{1}, 1 - format.max_exponent + format.precision);
  std::vector<int> powers;
  for (int64_t i = 0; i < a.rows; ++i) {
    if (!(math::real(a(i, i)) > 0 && math::real(a(i, i)) < least)) continue;
    powers.resize(a.rows);
    powers[i] = format.precision;
  }
  return powers;
}

}  // namespace

template <class T>
int64_t factor_cholesky(ConstMatrix<T> a, Matrix<T> u) {
  copy_upper(u, a);
  const std::vector<int> powers = lifting_powers(u);
  if (!powers.empty())
    for_each_entry(u, [&](int64_t i, int64_t j) { u(i, j) = scaled_by(u(i, j), powers[i] + powers[j]); });
  const int64_t order = factor_by_halves(u, u.rows > kLeafSize<T> ? Guards<T>(u) : Guards<T>());
  for (int64_t i = 0; i < u.rows; ++i) {
    const int64_t touched = std::min(i, kLowerLeaf);
    std::fill_n(&u(i, i - touched), touched, T{});
    std::fill_n(&u(i, 0) + order, u.rows - order, T{});
  }
  if (!powers.empty()) for_each_entry(u, [&](int64_t i, int64_t j) { u(i, j) = scaled_by(u(i, j), -powers[j]); });
  return order == u.rows ? 0 : order + 1;
}

template <class T>
int64_t continue_cholesky(Matrix<T> a, ConstMatrix<T> s) {
  const Guards<T> guards(a);
  if (s.rows > 0) subtract_product(a, s.transposed(), s, guards);
  const int64_t order = factor_by_halves(a, guards);
  return order == a.rows ? 0 : order + 1;
}

template int64_t continue_cholesky<float>(Matrix<float>, ConstMatrix<float>);
template int64_t continue_cholesky<double>(Matrix<double>, ConstMatrix<double>);
template int64_t continue_cholesky<Quad>(Matrix<Quad>, ConstMatrix<Quad>);
template int64_t factor_cholesky<float>(ConstMatrix<float>, Matrix<float>);
template int64_t factor_cholesky<double>(ConstMatrix<double>, Matrix<double>);
template int64_t factor_cholesky<Quad>(ConstMatrix<Quad>, Matrix<Quad>);
template int64_t factor_cholesky<Complex<float>>(ConstMatrix<Complex<float>>, Matrix<Complex<float>>);
template int64_t factor_cholesky<Complex<double>>(ConstMatrix<Complex<double>>, Matrix<Complex<double>>);
template int64_t factor_cholesky<Complex<Quad>>(ConstMatrix<Complex<Quad>>, Matrix<Complex<Quad>>);

}  // namespace qt::linalg
