#include "linalg/solve/solver.h"

#include <algorithm>
#include <limits>

#include "linalg/solve/singularity.h"
#include "number/convert.h"
#include "number/math.h"
#include "runtime/threads.h"
#include "tensor/dtype.h"

namespace qt::linalg {
namespace {

using Kind = Verdict::Kind;

// The power of two for a right-hand side that centres its scaled entries in the range of T, and
// leaves half of the range above them for the solution to grow into, unless the smallest would underflow.
template <class T>
int centring_power(Matrix<T> column, const std::vector<int>& powers) {
  const int limit = float_format(dtype_of<RealOf<T>>()).max_exponent;
  int lowest = -kNoExponent;
  int highest = kNoExponent;
  for (int64_t i = 0; i < column.rows; ++i) {
    if (column(i, 0) == T{} || !math::isfinite(column(i, 0))) continue;
    lowest = std::min(lowest, exponent_of(column(i, 0)) + powers[i]);
    highest = std::max(highest, exponent_of(column(i, 0)) + powers[i]);
  }
  if (lowest > highest) return 0;
  const int keeps_lowest = 2 - limit - lowest;
  return std::min({-(lowest + highest) / 2, std::max(limit / 2 - highest, keeps_lowest), limit - 8 - highest});
}

// Calls exchange(i, j) for swaps that take each item i to places[i].
template <class F>
void for_each_exchange(std::vector<int64_t> places, const F& exchange) {
  for (int64_t i = 0; i < static_cast<int64_t>(places.size()); ++i) {
    for (; places[i] != i; std::swap(places[i], places[places[i]])) exchange(i, places[i]);
  }
}

bool is_odd(const std::vector<int64_t>& permutation) {
  bool odd = false;
  for_each_exchange(permutation, [&](int64_t /*i*/, int64_t /*j*/) { odd = !odd; });
  return odd;
}

template <class T>
Quad column_norm(Matrix<T> a, int64_t column) {
  RealOf<T> sum = 0;
  for (int64_t i = 0; i < a.rows; ++i) sum += math::abs(a(i, column));
  return math::isfinite(sum) ? convert<Quad>(sum) : Quad::infinity();
}

// a b 2^power. A is real if B is.
template <class T>
Complex<Wide> scaled_product(const Complex<Wide>& a, T b, int power) {
  const Wide x = Wide(convert<Quad>(math::real(b))).scaled(power);
  if (!kIsComplex<T>) return a.re * x;
  return a * Complex<Wide>{x, Wide(convert<Quad>(math::imag(b))).scaled(power)};
}

}  // namespace

template <class T>
Verdict Solver<T>::factor(Matrix<const T> a, Quad tolerance) {
  size_ = a.rows;
  if (size_ == 0) return {};
  factors_ = Buffer<T>(size_ * size_);
  pivots_.resize(size_);
  const Dense<int> exponents(size_, size_);
  for_each_entry(a, [a, to = Matrix<int>(exponents)](int64_t i, int64_t j) { to(i, j) = exponent_of(a(i, j)); });

  // The cheap scaling serves most matrices. Those that it fails get a second try.
  Verdict verdict{Kind::dependent};
  for (const auto choose : {column_scaling, matching_scaling}) {
    std::optional<Scaling> scaling = choose(exponents);
    if (!scaling) continue;
    scaling_ = std::move(*scaling);
    verdict = factor_scaled(a);
    if (choose == matching_scaling) verdict = prefer_plain_scaling(a, exponents, verdict);
    if (verdict.kind != Kind::regular) continue;
    if (tolerance == 0 && !has_cancelled_pivot()) return verdict;
    // Rounding leaves a singular matrix with a reciprocal condition number of about epsilon.
    const Quad estimate = reciprocal_condition();
    const bool suspect = estimate < convert<Quad>(std::numeric_limits<RealOf<T>>::epsilon()) * 4;
    if (suspect && is_exactly_singular(a)) return {Kind::dependent};
    if (estimate >= tolerance) return verdict;
    verdict.kind = Kind::ill_conditioned;
  }
  return verdict.kind == Kind::ill_conditioned ? seek_tolerance(a, exponents, tolerance) : verdict;
}

template <class T>
void Solver<T>::copy_scaled(Matrix<const T> a) {
  const Matrix<T> lu = factors();
  std::vector<double> row_sums(size_);
  parallel_each(size_, grain_for(size_ * sizeof(T)), [&](int64_t i) {
    const Matrix<const T> row = a.row_range(scaling_.row_order[i], 1);
    const int power = scaling_.rows[scaling_.row_order[i]];
    const int64_t* order = scaling_.column_order.data();
    const int* powers = scaling_.columns.data();
    double sum = 0;
    for (int64_t j = 0; j < row.columns; ++j) {
      const T entry = lu(i, j) = scaled_by(row(0, order[j]), power + powers[order[j]]);
      const auto x = static_cast<double>(math::real(entry));
      const auto y = static_cast<double>(math::imag(entry));
      sum += kIsComplex<T> ? std::sqrt(x * x + y * y) : std::abs(x);
    }
    row_sums[i] = sum;
  });
  norm_ = *std::max_element(row_sums.begin(), row_sums.end());
}

template <class T>
Verdict Solver<T>::factor_scaled(Matrix<const T> a) {
  const Matrix<T> lu = factors();
  copy_scaled(a);
  factor_lu(lu, pivots_.data());
  if (has_grown()) {
    copy_scaled(a);
    factor_lu_rook(lu, pivots_.data(), scaling_.column_order.data());
  }
  for (int64_t i = 0; i < size_; ++i) {
    if (lu(i, i) == T{}) return {Kind::zero_pivot, scaling_.column_order[i]};
  }
  return {};
}

// Along a chain of blocks, as in a boundary value problem, the matching can make each block's scale a multiple of the
// last one's. That can ruin a good condition number, or push a right-hand side out of range. So where it is much
// steeper than the rows themselves, it must earn its place.
template <class T>
Verdict Solver<T>::prefer_plain_scaling(Matrix<const T> a, Exponents exponents, Verdict verdict) {
  constexpr int tolerated_binades = 12;
  constexpr int worthwhile_gain = 4;
  Solver other;
  other.scaling_ = plain_scaling(exponents);
  const int excess = scaling_.spread() - other.scaling_.spread();
  if (excess <= tolerated_binades) return verdict;
  other.size_ = size_;
  other.factors_ = Buffer<T>(size_ * size_);
  other.pivots_.resize(size_);
  other.scaling_.row_order = scaling_.row_order;
  other.scaling_.column_order = scaling_.column_order;
  if (other.factor_scaled(a).kind != Kind::regular) return verdict;
  if (verdict.kind == Kind::regular) {
    const FloatFormat format = float_format(dtype_of<RealOf<T>>());
    const Quad estimate = other.reciprocal_condition();
    // Steeper than the range, it is only for a matrix that could not be solved otherwise.
    const bool needless = excess > format.max_exponent && estimate > format.epsilon();
    if (!needless && reciprocal_condition() >= estimate * worthwhile_gain) return verdict;
  }
  *this = std::move(other);
  return {};
}

template <class T>
Verdict Solver<T>::seek_tolerance(Matrix<const T> a, Matrix<int> exponents, Quad tolerance) {
  constexpr int attempts = 3;
  const Dense<T> inverse(size_, size_);
  const Dense<int> inverse_exponents(size_, size_);
  Quad best = reciprocal_condition();
  for (int attempt = 0; attempt < attempts; ++attempt) {
    const std::vector<int64_t> columns = invert_scaled(inverse);
    for_each_entry(a, [&](int64_t i, int64_t j) {
      exponents(i, j) = exponent_of(a(scaling_.row_order[i], scaling_.column_order[j])) + scaling_.power(i, j);
      inverse_exponents(i, columns[j]) = exponent_of(inverse(i, j));
    });
    improve_scaling(scaling_, exponents, inverse_exponents);
    if (factor_scaled(a).kind != Kind::regular) break;
    const Quad estimate = reciprocal_condition();
    if (estimate >= tolerance) return {};
    const bool stalled = estimate <= best * 16;
    best = std::max(best, estimate);
    if (stalled) break;
  }
  return {Kind::ill_conditioned, 0, best};
}

// The scaled entries are under 2, and a step can at most double them, so small matrices are safe.
template <class T>
bool Solver<T>::has_grown() const {
  if (size_ < 6) return false;
  const std::vector<RealOf<T>> sizes = column_sizes(Matrix<const T>(factors()), true);
  const auto limit = static_cast<RealOf<T>>(tolerable_growth(size_));
  return std::any_of(sizes.begin(), sizes.end(), [&](RealOf<T> size) { return !(size <= limit); });
}

// The scaled entries are near 1, so a pivot that lost a third of its digits is small outright.
template <class T>
bool Solver<T>::has_cancelled_pivot() const {
  for (int64_t i = 0; i < size_; ++i) {
    if (exponent_of(factors()(i, i)) < -std::numeric_limits<RealOf<T>>::digits / 3) return true;
  }
  return false;
}

template <class T>
void Solver<T>::solve_scaled(Matrix<T> b, bool transposed) const {
  const Matrix<const T> lu = transposed ? factors().transposed() : factors();
  for (int64_t i = 0; !transposed && i < size_; ++i) swap_rows(b, i, pivots_[i]);
  solve_triangular(lu, Triangle::lower, transposed ? Diagonal::stored : Diagonal::unit, b);
  solve_triangular(lu, Triangle::upper, transposed ? Diagonal::unit : Diagonal::stored, b);
  for (int64_t i = size_ - 1; transposed && i >= 0; --i) swap_rows(b, i, pivots_[i]);
}

// Leaving the columns out of order lets the first solve skip the zeros of the identity.
template <class T>
std::vector<int64_t> Solver<T>::invert_scaled(Matrix<T> inverse) const {
  set_diagonal(inverse, 1);
  const Matrix<const T> lu = factors();
  solve_triangular(lu, Triangle::lower, Diagonal::unit, inverse);
  solve_triangular(lu, Triangle::upper, Diagonal::stored, inverse);
  std::vector<int64_t> columns(size_);
  for (int64_t j = 0; j < size_; ++j) columns[j] = j;
  for (int64_t j = 0; j < size_; ++j) std::swap(columns[j], columns[pivots_[j]]);
  return columns;
}

// In the infinity norm, by one round of Hager's ascent (1984) from Higham's two starts (1988).
// The estimate of the inverse's norm is never too large, and seldom half the truth.
template <class T>
Quad Solver<T>::reciprocal_condition() const {
  constexpr int64_t starts = 2;
  const Dense<T> x(size_, starts);
  for (int64_t i = 0; i < size_; ++i) {
    x(i, 0) = T(1);
    x(i, 1) = convert<RealOf<T>>((i % 2 == 0 ? 1 : -1) * (1 + static_cast<double>(i) / static_cast<double>(size_)));
  }
  solve_scaled(x, true);
  Quad largest = std::max(column_norm(x, 0), column_norm(x, 1) / 2) / size_;
  for_each_entry(x, [&](int64_t i, int64_t j) { x(i, j) = math::conj(phase_of(x(i, j))); });
  solve_scaled(x, false);
  for (int64_t j = 0; j < starts; ++j) {
    const int64_t steepest = largest_row(x.column_range(j, 1));
    for (int64_t i = 0; i < size_; ++i) x(i, j) = T(i == steepest ? 1 : 0);
  }
  solve_scaled(x, true);
  largest = std::max({largest, column_norm(x, 0), column_norm(x, 1)});
  return 1 / (largest * norm_);
}

template <class T>
void Solver<T>::solve(Matrix<T> b, bool transposed) const {
  const std::vector<int>& before = transposed ? scaling_.columns : scaling_.rows;
  const std::vector<int>& after = transposed ? scaling_.rows : scaling_.columns;
  const std::vector<int64_t>& from = transposed ? scaling_.column_order : scaling_.row_order;
  const std::vector<int64_t>& to = transposed ? scaling_.row_order : scaling_.column_order;
  std::vector<int> centring(b.columns);
  parallel_each(b.columns, grain_for(8 * size_),
                [&](int64_t j) { centring[j] = centring_power(b.column_range(j, 1), before); });
  const Dense<T> x(size_, b.columns);
  for_each_entry(x, [&](int64_t i, int64_t j) { x(i, j) = scaled_by(b(from[i], j), before[from[i]] + centring[j]); });
  solve_scaled(x, transposed);
  for_each_entry(x, [&](int64_t i, int64_t j) { b(to[i], j) = scaled_by(x(i, j), after[to[i]] - centring[j]); });
}

template <class T>
void Solver<T>::invert(Matrix<T> inverse) const {
  const std::vector<int64_t> columns = invert_scaled(inverse);
  std::vector<int64_t> places(size_);
  for (int64_t j = 0; j < size_; ++j) places[j] = scaling_.row_order[columns[j]];
  parallel_for(size_, grain_for(size_ * sizeof(T) / 4), [&, size = size_](int64_t begin, int64_t end) {
    const Buffer<T> from(size);
    for (int64_t i = begin; i < end; ++i) {
      T* row = &inverse(i, 0);
      const int power = scaling_.columns[scaling_.column_order[i]];
      std::copy_n(row, size, from.data());
      for (int64_t j = 0; j < size; ++j) row[places[j]] = scaled_by(from[j], power + scaling_.rows[places[j]]);
    }
  });
  for_each_exchange(scaling_.column_order, [&](int64_t i, int64_t j) { swap_rows(inverse, i, j); });
}

template <class T>
Complex<Wide> Solver<T>::determinant() const {
  Complex<Wide> product{is_odd(scaling_.row_order) == is_odd(scaling_.column_order) ? 1 : -1};
  for (int64_t i = 0; i < size_; ++i) {
    const T pivot = factors()(i, i);
    product = scaled_product(product, pivots_[i] == i ? pivot : -pivot, -scaling_.power(i, i));
  }
  return product;
}

// Though the inverse of a nearly singular matrix is inaccurate, its product with the determinant is not (Stewart,
// 1998).
template <class T>
void Solver<T>::cofactors(Matrix<T> result) const {
  const Dense<T> x(size_, size_);
  const std::vector<int64_t> columns = invert_scaled(x);
  const Complex<Wide> factor = determinant();
  for_each_entry(x, [&](int64_t i, int64_t j) {
    T& entry = result(scaling_.row_order[columns[j]], scaling_.column_order[i]) = x(i, j);
    if (!math::isfinite(entry)) return;
    const Complex<Wide> product = scaled_product(factor, entry, scaling_.power(columns[j], i));
    entry = convert<RealOf<T>>(product.re.rounded());
    if constexpr (kIsComplex<T>) entry.im = convert<RealOf<T>>(product.im.rounded());
  });
}

template class Solver<float>;
template class Solver<double>;
template class Solver<Quad>;
template class Solver<Complex<float>>;
template class Solver<Complex<double>>;
template class Solver<Complex<Quad>>;

}  // namespace qt::linalg
