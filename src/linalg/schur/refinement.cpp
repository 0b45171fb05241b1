// Newton's method on A X = X diag(values), with the inverse of X held fixed (Dongarra, Moler and Wilkinson, 1983). Only
// the residual needs quad. The corrections are small, so double is enough for them, and each step gains about 13
// digits.
#include "linalg/schur/refinement.h"

#include "linalg/schur/eig.h"
#include "linalg/solve/lu.h"

namespace qt::linalg {
namespace {

using Narrow = Complex<double>;

Narrow to_narrow(Complex<Quad> z, int power) {
  return {static_cast<double>(scaled_by(z.re, power)), static_cast<double>(scaled_by(z.im, power))};
}

Complex<Quad> from_narrow(Narrow z, int power) { return scaled_by(Complex<Quad>(z.re, z.im), -power); }

}  // namespace

bool refine_from_double(Matrix<const Complex<Quad>> a, std::vector<Complex<Quad>>& values,
                        Matrix<Complex<Quad>> vectors) {
  constexpr int most_steps = 6;
  constexpr int least_gap = -26;  // These two are exponents, for a matrix whose largest entry is about 1.
  constexpr int largest_change = -20;
  const int64_t n = a.rows;
  const int power = -largest_exponent(a);
  const Dense<Narrow> start(n, n);
  const Dense<Narrow> work(n, n);
  const Dense<Narrow> change(n, n);
  std::vector<Narrow> near(n);
  for_each_entry(a, [&](int64_t i, int64_t j) { work(i, j) = to_narrow(a(i, j), power); });
  const bool real = is_real(a);
  eig<Narrow>(work, near.data(), start);
  for (int64_t j = 0; j < n; ++j) {
    for (int64_t i = 0; i < j; ++i) {
      if (exponent_of(near[j] - near[i]) < least_gap) return false;
    }
    values[j] = from_narrow(near[j], power);
  }
  for_each_entry(a, [&](int64_t i, int64_t j) { vectors(i, j) = from_narrow(start(i, j), 0); });
  const Dense<Narrow> factors(n, n);
  std::vector<int64_t> pivots(n);
  copy_matrix<Narrow>(factors, start);
  factor_lu<Narrow>(factors, pivots.data());

  // Rounding the vectors leaves a residual about this large.
  const int rounding = math::ilogb(static_cast<double>(n)) / 2 + 2 - Quad::kPrecision;
  for (int step = 0; step < most_steps; ++step) {
    const Dense<Complex<Quad>> residual = eigen_residual<Complex<Quad>>(a, values, vectors);
    for_each_entry(a, [&](int64_t i, int64_t j) { work(i, j) = to_narrow(-residual(i, j), power); });
    if (largest_exponent<Narrow>(work) <= rounding) return true;
    for (int64_t i = 0; i < n; ++i) swap_rows<Narrow>(work, i, pivots[i]);
    solve_triangular<Narrow>(factors, Triangle::lower, Diagonal::unit, work);
    solve_triangular<Narrow>(factors, Triangle::upper, Diagonal::stored, work);
    for (int64_t j = 0; j < n; ++j) {
      values[j] += from_narrow(real && near[j].im == 0 ? Narrow(work(j, j).re) : work(j, j), power);
      if (real && near[j].im < 0) values[j] = math::conj(values[j - 1]);
    }
    for_each_entry(a, [&](int64_t i, int64_t j) { work(i, j) = i == j ? Narrow{} : work(i, j) / (near[j] - near[i]); });
    // An infinity or a NaN has the largest exponent of all.
    if (largest_exponent<Narrow>(work) > largest_change) return false;
    gemm<Narrow>(change, start, work);
    for_each_entry(a, [&](int64_t i, int64_t j) { vectors(i, j) += from_narrow(change(i, j), 0); });
  }
  return false;
}

}  // namespace qt::linalg
