// Both functions are taken of the Schur form, by methods that never divide by a gap between eigenvalues. So a defective
// matrix is no harder than another.
#include "linalg/schur/functions.h"

#include "linalg/schur/reflection.h"
#include "linalg/schur/schur.h"
#include "linalg/solve/singularity.h"
#include "linalg/solve/solver.h"
#include "number/complex_math.h"

namespace qt::linalg {
namespace {

template <class T>
Matrix<T> diagonal_block(Matrix<T> a, int64_t first, int64_t end) {
  return a.block(first, first, end - first, end - first);
}

template <class T>
bool is_among(T value, const std::vector<T>& values) {
  return std::find(values.begin(), values.end(), value) != values.end();
}

// The largest exponent of the rounding errors that reflections leave in a matrix.
template <class T>
int noise_of(Matrix<T> a) {
  const int lost = math::ilogb(static_cast<double>(8 * a.rows + 1));
  return std::max(kNoExponent, largest_exponent(a) + lost - std::numeric_limits<RealOf<T>>::digits);
}

// Overwrites C with the solution of A X + X B = C, where A and B are upper triangular.
template <class T>
void solve_sylvester(Matrix<T> a, Matrix<T> b, Matrix<T> c) {
  constexpr int64_t leaf = 8;
  const int64_t m = c.rows;
  const int64_t n = c.columns;
  if (m > leaf && m >= n) {
    const int64_t half = m / 2;
    solve_sylvester(diagonal_block(a, half, m), b, c.row_range(half, m - half));
    gemm<T>(c.row_range(0, half), a.block(0, half, half, m - half), c.row_range(half, m - half), Update::subtract);
    return solve_sylvester(diagonal_block(a, 0, half), b, c.row_range(0, half));
  }
  if (n > leaf) {
    const int64_t half = n / 2;
    solve_sylvester(a, diagonal_block(b, 0, half), c.column_range(0, half));
    gemm<T>(c.column_range(half, n - half), c.column_range(0, half), b.block(0, half, half, n - half),
            Update::subtract);
    return solve_sylvester(a, diagonal_block(b, half, n), c.column_range(half, n - half));
  }
  check_interrupt();
  for (int64_t i = m - 1; i >= 0; --i) {
    for (int64_t j = 0; j < n; ++j) {
      T sum = c(i, j);
      for (int64_t k = i + 1; k < m; ++k) sum -= a(i, k) * c(k, j);
      for (int64_t k = 0; k < j; ++k) sum -= c(i, k) * b(k, j);
      c(i, j) = sum / (a(i, i) + b(j, j));
    }
  }
}

// Overwrites a triangle with its square root, by halves (Deadman, Higham and Ralha, 2013). Its rows past the rank are
// zero, and stay so. The eigenvalues in `crossed` lie just under the negative axis, but take the root from above it.
template <class T>
void take_root(Matrix<T> t, int64_t rank, const std::vector<T>& crossed) {
  const int64_t n = t.rows;
  if (rank == 0) return;
  if (n == 1) {
    t(0, 0) = is_among(t(0, 0), crossed) ? -math::sqrt(t(0, 0)) : math::sqrt(t(0, 0));
    return;
  }
  const int64_t half = rank < n ? rank : n / 2;
  take_root(diagonal_block(t, 0, half), half, crossed);
  take_root(diagonal_block(t, half, n), rank - half, crossed);
  solve_sylvester(diagonal_block(t, 0, half), diagonal_block(t, half, n), t.block(0, half, half, n - half));
}

// Moves the zero eigenvalues to the end, and returns how many others there are.
template <class T>
int64_t sink_zeros(Matrix<T> t, Matrix<T> basis) {
  int64_t rank = 0;
  for (int64_t i = 0; i < t.rows; ++i) {
    const T value = t(i, i);
    if (value == T{}) continue;
    check_interrupt();
    for (int64_t k = i - 1; k >= rank; --k) {
      reflect_pair(Reflection<T>(t(k, k + 1), value), t, basis, k);
      t(k, k) = value;
      t(k + 1, k) = t(k + 1, k + 1) = T{};
    }
    ++rank;
  }
  return rank;
}

// Zero eigenvalues allow a principal root only if they are not defective. The exact ones are known not to be.
template <class T>
Obstacle take_any_root(Matrix<T> t, Matrix<T> basis, int64_t exact_rank, const std::vector<T>& crossed) {
  const int64_t rank = sink_zeros(t, basis);
  if (rank < t.rows) {
    if (rank < exact_rank && largest_exponent(diagonal_block(t, rank, t.rows)) > noise_of(t))
      return Obstacle::zero_eigenvalue;
    set_diagonal(diagonal_block(t, rank, t.rows), 0);
  }
  take_root(t, rank, crossed);
  return Obstacle::none;
}

template <class T>
RealOf<T> largest_row_sum(Matrix<T> t) {
  RealOf<T> largest = 0;
  for (int64_t i = 0; i < t.rows; ++i) {
    RealOf<T> sum = 0;
    for (int64_t j = i; j < t.rows; ++j) sum += rough_size(t(i, j));
    if (!math::isfinite(sum)) return sum;
    largest = std::max(largest, sum);
  }
  return largest;
}

// Overwrites a triangle with its logarithm, above the diagonal. Square roots bring it near I (Kenney and Laub, 1989),
// and there log T = 2 (Y + Y^3 / 3 + ...), with Y = (T + I)^-1 (T - I).
template <class T>
Obstacle take_logarithm(Matrix<T> t, const std::vector<T>& crossed) {
  using Real = RealOf<T>;
  const int64_t n = t.rows;
  const Dense<T> y(n, n);
  copy_matrix<T>(y, t);
  for (int64_t i = 0; i < n; ++i) y(i, i) -= T(1);
  int roots = 0;
  for (;; ++roots) {
    const Real distance = largest_row_sum<T>(y);
    if (!math::isfinite(distance)) return Obstacle::overflow;
    if (distance <= 0.25) break;
    take_root(t, n, crossed);
    // On the diagonal, subtracting 1 would cancel.
    for_each_entry(t, [&](int64_t i, int64_t j) { y(i, j) = i == j ? y(i, i) / (t(i, i) + T(1)) : t(i, j); });
  }
  Dense<T> sum(n, n);
  Dense<T> next(n, n);
  const Dense<T> square(n, n);
  set_diagonal<T>(sum, 1);
  solve_sylvester<T>(t, sum, y);
  multiply_by_triangle<T>(square, y, y);
  // The norm of Y is at most 1/7, so each term is over five bits below the last.
  for (int k = std::numeric_limits<Real>::digits / 5; k >= 0; --k) {
    multiply_by_triangle<T>(next, sum, square);
    for (int64_t i = 0; i < n; ++i) next(i, i) += T(Real(1) / (2 * k + 1));
    std::swap(sum, next);
  }
  multiply_by_triangle<T>(t, sum, y);
  for_each_entry(t, [&](int64_t i, int64_t j) { t(i, j) = scaled_by(t(i, j), roots + 1); });
  return Obstacle::none;
}

// The logarithm of z / 2^range, which may itself be out of range.
template <class Real>
Complex<Real> unscaled_logarithm(Complex<Real> z, int range) {
  const Complex<Real> value = scaled_by(z, -range);
  if (scaled_by(value, range) == z) return math::log(value);
  return math::log(z) - Complex<Real>(math::log(Real(2)) * range);
}

// Both functions jump across the negative axis, so an eigenvalue that only rounding moved off it is put back.
template <class Real>
void snap_to_cut(Complex<Real>& value, int noise) {
  const int slight = exponent_of(value.re) - std::numeric_limits<Real>::digits / 2;
  if (value.re < 0 && exponent_of(value.im) <= std::min(noise, slight)) value.im = 0;
}

// Whether errors of this exponent in a triangle could make z an eigenvalue. It solves with T - z I, for a right side
// whose signs make the solution grow (Cline, Moler, Stewart and Wilkinson, 1979).
template <class T>
bool may_be_eigenvalue(Matrix<T> t, T z, int noise) {
  check_interrupt();
  std::vector<T> x(t.rows);
  for (int64_t i = t.rows - 1; i >= 0; --i) {
    T sum{};
    for (int64_t k = i + 1; k < t.rows; ++k) sum -= t(i, k) * x[k];
    if (t(i, i) == z) return true;
    x[i] = (sum + T(sum.re < 0 ? -1 : 1)) / (t(i, i) - z);
    if (exponent_of(x[i]) >= -noise) return true;
  }
  return false;
}

// Rounding splits a defective eigenvalue into a ring that is far wider than the errors. These are the eigenvalues that
// it may have moved off the negative axis in that way.
template <class T>
std::vector<T> scattered_from_cut(Matrix<T> t, int noise) {
  constexpr int slope = -2;  // As an exponent. A wider ring leaves no digits.
  std::vector<T> found;
  for (int64_t i = 0; i < t.rows; ++i) {
    const T value = t(i, i);
    const int size = exponent_of(value.re);
    const int height = exponent_of(value.im);
    if (value.re >= 0 || size <= noise + std::numeric_limits<RealOf<T>>::digits / 2) continue;
    if (height <= noise || height > size + slope) continue;
    if (may_be_eigenvalue(t, T(value.re), noise) && may_be_eigenvalue(t, T(value.re, value.im / 2), noise))
      found.push_back(value);
  }
  return found;
}

// The Schur form cannot tell these, since rounding moves an eigenvalue of zero, and moves a defective one far.
template <class T>
ExactRanks ranks_of(Matrix<const T> a) {
  const bool is_regular = Solver<T>().factor(a, 0).kind == Verdict::Kind::regular;
  return is_regular ? ExactRanks{a.rows, a.rows} : exact_ranks(a);
}

// Sets the least of the eigenvalues that met rounding to zero, until there are as many zeros as there should be.
template <class T>
void restore_zeros(Matrix<T> t, const Balance& balance, int64_t count) {
  std::vector<int64_t> places;
  for (int64_t i = 0; i < t.rows; ++i) {
    if (t(i, i) == T{}) {
      --count;
    } else if (!balance.is_isolated(i)) {
      places.push_back(i);
    }
  }
  std::stable_sort(places.begin(), places.end(),
                   [&](int64_t i, int64_t j) { return rough_size(t(i, i)) < rough_size(t(j, j)); });
  for (const int64_t i : places) {
    if (count-- > 0) t(i, i) = T{};
  }
}

// If rounding has made a tiny eigenvalue zero or negative, the matrix is taken as singular, and all that are as tiny
// become zero.
template <class T>
void snap_to_zero(Matrix<T> t, int noise) {
  const auto is_tiny = [&](int64_t i) { return exponent_of(t(i, i)) <= noise; };
  bool singular = false;
  for (int64_t i = 0; i < t.rows; ++i) singular = singular || (is_tiny(i) && t(i, i).re <= 0);
  for (int64_t i = 0; singular && i < t.rows; ++i) t(i, i) = is_tiny(i) ? T{} : t(i, i);
}

}  // namespace

template <class T>
Obstacle principal_function(Principal function, ConstMatrix<T> a, bool must_be_real, Matrix<T> result) {
  const int64_t n = a.rows;
  const ExactRanks ranks = ranks_of<T>(a);
  if (function == Principal::log ? ranks.own < n : ranks.of_square < ranks.own) return Obstacle::zero_eigenvalue;
  const Balance balance = balance_of(a, Balancing::permute_and_scale);
  const BalancedSchur<T> found(a, balance, true);
  const Matrix<T> t = found.form;
  // Only this part of the form has rounding errors.
  const Matrix<T> rounded = diagonal_block(t, balance.first, balance.end);
  const int noise = noise_of(rounded);
  restore_zeros(t, balance, n - ranks.own);
  std::vector<T> crossed = scattered_from_cut(rounded, noise);
  if (must_be_real && !crossed.empty()) return Obstacle::negative_eigenvalue;
  bool stays_real = is_real(a) && crossed.empty();
  crossed.erase(std::remove_if(crossed.begin(), crossed.end(), [](T value) { return value.im > 0; }), crossed.end());
  for (int64_t i = 0; !must_be_real && i < rounded.rows; ++i) snap_to_cut(rounded(i, i), noise);
  if (function == Principal::sqrt) snap_to_zero(rounded, noise);
  std::vector<T> values(n);
  for (int64_t i = 0; i < n; ++i) {
    if (t(i, i).im == 0) t(i, i).im = 0;  // Not -0, which is below the cut.
    values[i] = t(i, i);
    if (function == Principal::log && values[i] == T{}) return Obstacle::zero_eigenvalue;
    if (values[i].im != 0 || values[i].re >= 0) continue;
    const bool is_tiny = !balance.is_isolated(i) && exponent_of(values[i]) <= noise;
    if (must_be_real) return is_tiny ? Obstacle::zero_eigenvalue : Obstacle::negative_eigenvalue;
    stays_real = false;
  }
  const Obstacle obstacle =
      function == Principal::log ? take_logarithm(t, crossed) : take_any_root<T>(t, found.basis, ranks.own, crossed);
  if (obstacle != Obstacle::none) return obstacle;
  for (int64_t i = 0; function == Principal::log && i < n; ++i) {
    t(i, i) = unscaled_logarithm(values[i], balance.range);
    if (is_among(values[i], crossed)) t(i, i).im += static_cast<RealOf<T>>(2 * math::kPi);
  }

  const Dense<T> half(n, n);
  multiply_by_triangle<T>(half, found.basis, t);
  gemm<T>(t, half, adjoint<T>(found.basis));
  const int power = function == Principal::log ? 0 : -balance.range / 2;
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j < n; ++j) {
      const T entry = scaled_by(stays_real ? T(t(i, j).re) : t(i, j), power + balance.powers[i] - balance.powers[j]);
      if (!math::isfinite(entry)) return Obstacle::overflow;
      result(balance.order[i], balance.order[j]) = entry;
    }
  }
  return Obstacle::none;
}

template Obstacle principal_function<Complex<double>>(Principal, ConstMatrix<Complex<double>>, bool,
                                                      Matrix<Complex<double>>);
template Obstacle principal_function<Complex<Quad>>(Principal, ConstMatrix<Complex<Quad>>, bool, Matrix<Complex<Quad>>);

}  // namespace qt::linalg
