#include "ops/linalg/factors.h"

#include "backend/copy.h"
#include "number/decimal.h"

namespace qt::ops {

using linalg::Solver;
using Kind = linalg::Verdict::Kind;

Factors::Factors(const Tensor& a, Quad tolerance, Unfactored /*tag*/)
    : outline_(broadcast_to(zeros({}, a.dtype()), a.shape())), tolerance_(tolerance) {
  require_room(matrix_count(a), sizeof(linalg::Verdict) + sizeof(Solver<Quad>));
  require_finite(a);
  verdicts_.resize(matrix_count(a));
}

Factors::Factors(const Tensor& a, Quad tolerance) : Factors(a, tolerance, Unfactored{}) {
  visit_inexact(a.dtype(), [&](auto zero) {
    using T = decltype(zero);
    auto& solvers = solvers_.emplace<std::vector<Solver<T>>>(verdicts_.size());
    const Batch<const T> matrices(a, batch_shape(a));
    for_each_matrix<T>("LU", length(verdicts_), factor_terms(a) / 3,
                       [&](int64_t i) { verdicts_[i] = solvers[i].factor(matrices[i], tolerance); });
  });
}

const Factors& Factors::require_regular() const {
  const DType dtype = outline_.dtype();
  for (int64_t i = 0; i < length(verdicts_); ++i) {
    const linalg::Verdict& verdict = verdicts_[i];
    if (verdict.kind == Kind::regular) continue;
    const std::string matrix = matrix_name(outline_, i);
    if (verdict.kind == Kind::dependent)
      fail(Fault::singular, matrix, " is singular: its rows are linearly dependent.");
    if (verdict.kind == Kind::zero_pivot) {
      fail(Fault::singular, matrix, " is singular in ", dtype, ": pivot ", verdict.pivot + 1, " is zero.",
           precision_advice(dtype));
    }
    fail(Fault::singular, matrix, " is computationally singular in ", dtype,
         ": with its rows and columns scaled, the reciprocal condition number is ",
         significant_text(verdict.reciprocal_condition, 3), ", under `tol` = ", significant_text(tolerance_, 3), ".",
         precision_advice(dtype));
  }
  return *this;
}

template <class F>
void Factors::for_each(const char* step, const Tensor& x, const F& f) const {
  if (x.numel() == 0) return;
  const Shape batch = batch_shape(x);
  const Tensor which =
      cpu::packed(broadcast_to(reshape(counting(length(verdicts_)), batch_shape(outline_)), batch), DType::int64);
  const auto* solver_of = which.read<int64_t>();
  visit_inexact(x.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const auto& solvers = std::get<std::vector<Solver<T>>>(solvers_);
    const Batch<T> matrices(x, batch);
    const double terms = static_cast<double>(x.size(-2) * x.size(-2)) * static_cast<double>(x.size(-1));
    for_each_matrix<T>(step, which.numel(), terms, [&](int64_t i) {
      if (verdicts_[solver_of[i]].kind == Kind::regular) f(solvers[solver_of[i]], matrices[i]);
    });
  });
}

Tensor Factors::solve(const Tensor& b, bool transposed) const {
  const Shape batch = broadcast_shapes(batch_shape(outline_), batch_shape(b));
  Tensor x = Tensor::uninitialized(concatenated(batch, {b.size(-2), b.size(-1)}), outline_.dtype());
  backend::copy(x, b);
  for_each("solving", x, [transposed](const auto& solver, auto matrix) { solver.solve(matrix, transposed); });
  return x;
}

Tensor Factors::inverse(const Tensor& a, Quad tolerance) {
  Factors factors(a, tolerance, Unfactored{});
  Tensor x = Tensor::uninitialized(a.shape(), a.dtype());
  visit_inexact(a.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const Batch<const T> matrices(a, batch_shape(a));
    const Batch<T> inverses(x, batch_shape(a));
    // Products also multiply some of the identity's zeros.
    for_each_matrix<T>("inverting", matrix_count(a), 1.1 * factor_terms(a), [&](int64_t i) {
      Solver<T> solver;
      factors.verdicts_[i] = solver.factor(matrices[i], tolerance);
      if (factors.verdicts_[i].kind == Kind::regular && a.size(-1) > 0) solver.invert(inverses[i]);
    });
  });
  factors.require_regular();
  return x;
}

Tensor Factors::cofactors() const {
  Tensor x = zeros(outline_.shape(), outline_.dtype());
  for_each("inverting", x, [](const auto& solver, auto matrix) { solver.cofactors(matrix); });
  return x;
}

Factors::Determinants Factors::determinants() const {
  Determinants result{cpu::full(batch_shape(outline_), 1, DType::complex256),
                      zeros(batch_shape(outline_), DType::float128)};
  auto* fractions = result.fractions.write<Complex<Quad>>();
  auto* powers = result.powers.write<Quad>();
  std::visit(
      [&](const auto& solvers) {
        for (size_t i = 0; i < solvers.size(); ++i) {
          const auto [re, im] = verdicts_[i].kind == Kind::regular ? solvers[i].determinant() : Complex<Wide>(0);
          const int power = re.is_zero() && im.is_zero() ? 0 : std::max(re.exponent(), im.exponent());
          powers[i] = power;
          fractions[i] = {re.scaled(-power).rounded(), im.scaled(-power).rounded()};
        }
      },
      solvers_);
  if (!is_complex(outline_.dtype())) result.fractions = cpu::part_of(result.fractions, 0);
  return result;
}

}  // namespace qt::ops
