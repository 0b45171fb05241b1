#include "linalg/schur/eig.h"

#include "linalg/schur/refinement.h"
#include "linalg/schur/vectors.h"

namespace qt::linalg {
namespace {

// Eigenvalues of a balanced matrix, and the steps from its eigenvectors to those of the given one.
template <class T>
struct Spectrum {
  const Balance& balance;
  bool real;  // Whether the matrix is.
  std::vector<T> values;

  bool is_conjugate(int64_t j) const { return real && values[j].im < 0; }

  void write_values(T* to) const {
    for (const T value : values) *to++ = scaled_by(value, -balance.range);
  }

  // Writes vector j, and its conjugate if it has one.
  void write_vector(int64_t j, Matrix<T> balanced, Matrix<T> vectors) const {
    const int64_t n = balanced.rows;
    int largest = kNoExponent;
    for (int64_t i = 0; i < n; ++i) largest = std::max(largest, exponent_of(balanced(i, 0)) + balance.powers[i]);
    const Dense<T> x(n, 1);
    for (int64_t i = 0; i < n; ++i) x(balance.order[i], 0) = scaled_by(balanced(i, 0), balance.powers[i] - largest);
    settle_phase<T>(x);
    for (int64_t i = 0; real && values[j].im == 0 && i < n; ++i) x(i, 0).im = 0;
    const RealOf<T> length = column_length(x);
    for (int64_t i = 0; i < n; ++i) {
      vectors(i, j) = x(i, 0) / length;
      if (real && values[j].im > 0) vectors(i, j + 1) = T(vectors(i, j).re, 0 - vectors(i, j).im);
    }
  }

  void write_vectors(Matrix<T> balanced, Matrix<T> vectors) const {
    parallel_each(vectors.columns, grain_for(vectors.rows * sizeof(T)), [&](int64_t j) {
      if (!is_conjugate(j)) write_vector(j, balanced.column_range(j, 1), vectors);
    });
  }

  // The vectors whose residuals are more than rounding errors of the given matrix.
  std::vector<int64_t> inaccurate_vectors(Matrix<const T> a, Matrix<T> vectors) const {
    const Dense<T> scaled(a.rows, a.rows);
    const int power = copy_into_range<T>(scaled, a);
    std::vector<T> scaled_values = values;
    for (T& value : scaled_values) value = scaled_by(value, power - balance.range);
    const Dense<T> residual = eigen_residual<T>(scaled, scaled_values, vectors);
    const int allowed = largest_exponent<T>(scaled) + math::ilogb(static_cast<double>(16 * a.rows)) -
                        std::numeric_limits<RealOf<T>>::digits;
    std::vector<int64_t> found;
    for (int64_t j = 0; j < a.rows; ++j) {
      if (!is_conjugate(j) && largest_exponent(residual.column_range(j, 1)) > allowed) found.push_back(j);
    }
    return found;
  }
};

// Fills in the values, and X unless it has no columns.
template <class T>
void solve_balanced(Matrix<const T> a, Spectrum<T>& spectrum, Matrix<T> x) {
  if constexpr (kHasQuadParts<T>) {
    // The QR iteration is quick on a few rows, and is exact where a matrix is triangular.
    constexpr int64_t few = 24;
    if (a.rows > few && spectrum.balance.end - spectrum.balance.first == a.rows) {
      const Dense<T> balanced(a.rows, a.rows);
      const Dense<T> own(a.rows, a.rows - x.columns);
      copy_balanced<T>(balanced, a, spectrum.balance);
      if (refine_from_double(balanced, spectrum.values, x.columns > 0 ? x : Matrix<T>(own))) return;
    }
  }
  const BalancedSchur<T> schur(a, spectrum.balance, x.columns > 0);
  spectrum.values = schur.values();
  if (x.columns > 0) own_vectors(schur, x);
}

// Scaling makes the eigenvalues more accurate, but may magnify the errors of a vector (Watkins, 2006). Such a vector is
// found again from the matrix with no scaling. If even that fails, all the values and vectors are taken from that
// matrix.
template <class T>
void repair(Matrix<const T> a, const Spectrum<T>& spectrum, T* values, Matrix<T> vectors) {
  const std::vector<int64_t> inaccurate = spectrum.inaccurate_vectors(a, vectors);
  if (inaccurate.empty()) return;
  const Balance balance = balance_of(a, Balancing::permute);
  const BalancedSchur<T> schur(a, balance, true);
  std::vector<T> shifts;
  shifts.reserve(inaccurate.size());
  for (const int64_t j : inaccurate)
    shifts.push_back(scaled_by(spectrum.values[j], balance.range - spectrum.balance.range));
  const Dense<T> x(a.rows, a.rows);
  const auto count = static_cast<int64_t>(shifts.size());
  vectors_for<T>(schur, shifts, x.column_range(0, count));
  Spectrum<T> plain{balance, spectrum.real, spectrum.values};
  for (int64_t k = 0; k < count; ++k) plain.write_vector(inaccurate[k], x.column_range(k, 1), vectors);
  if (spectrum.inaccurate_vectors(a, vectors).empty()) return;
  plain.values = schur.values();
  own_vectors<T>(schur, x);
  plain.write_values(values);
  plain.write_vectors(x, vectors);
}

}  // namespace

template <class T>
void eig(ConstMatrix<T> a, T* values, Matrix<T> vectors) {
  const Balance balance = balance_of(a, Balancing::permute_and_scale);
  Spectrum<T> spectrum{balance, is_real(a), std::vector<T>(a.rows)};
  const Dense<T> x(a.rows, vectors.columns);
  solve_balanced<T>(a, spectrum, x);
  spectrum.write_values(values);
  if (vectors.columns == 0) return;
  spectrum.write_vectors(x, vectors);
  const auto [least, most] = std::minmax_element(balance.powers.begin(), balance.powers.end());
  if (*most - *least > 1) repair(a, spectrum, values, vectors);
}

template void eig<Complex<double>>(ConstMatrix<Complex<double>>, Complex<double>*, Matrix<Complex<double>>);
template void eig<Complex<Quad>>(ConstMatrix<Complex<Quad>>, Complex<Quad>*, Matrix<Complex<Quad>>);

}  // namespace qt::linalg
