// The scaled LU factors of a batch of square matrices. Gradients solve with them again.
#pragma once

#include <variant>

#include "linalg/solve/solver.h"
#include "ops/linalg/linalg.h"

namespace qt::ops {

class Factors {
 public:
  // Fails on an entry that is not finite. See Solver for the tolerance.
  explicit Factors(const Tensor& a, Quad tolerance = 0);

  // Fails on a matrix that cannot be solved with. solve() needs this to have passed.
  const Factors& require_regular() const;
  Tensor solve(const Tensor& b, bool transposed) const;
  // Fails as require_regular() does. It keeps no factors, which would take longer than the inverses of small matrices.
  static Tensor inverse(const Tensor& a, Quad tolerance);

  // Quad tensors of the batch's shape. Each determinant is fraction * 2^power, with a fraction whose larger part is
  // from 1 to 2 in magnitude, or zero.
  struct Determinants {
    Tensor fractions;
    Tensor powers;
  };
  Determinants determinants() const;
  // Whether each matrix is singular, shaped to broadcast over its entries.
  Tensor singular() const { return per_matrix(eq(determinants().fractions, 0)); }
  // Zeros for a singular matrix.
  Tensor cofactors() const;

 private:
  template <class... T>
  using Solvers = std::variant<std::vector<linalg::Solver<T>>..., std::vector<linalg::Solver<Complex<T>>>...>;
  struct Unfactored {};
  Factors(const Tensor& a, Quad tolerance, Unfactored /*tag*/);
  template <class F>
  void for_each(const char* step, const Tensor& x, const F& f) const;

  Tensor outline_;  // Has the shape and dtype of A, but only one element.
  Quad tolerance_;
  std::vector<linalg::Verdict> verdicts_;
  Solvers<float, double, Quad> solvers_;
};

}  // namespace qt::ops
