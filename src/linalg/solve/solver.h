// Square linear systems: scaling, LU, and the verdict on whether the matrix can be solved with.
#pragma once

#include <vector>

#include "linalg/solve/lu.h"
#include "linalg/solve/scaling.h"
#include "runtime/memory.h"

namespace qt::linalg {

struct Verdict {
  enum class Kind { regular, zero_pivot, dependent, ill_conditioned };
  Kind kind = Kind::regular;
  int64_t pivot = 0;              // The one that is zero.
  Quad reciprocal_condition = 0;  // Of an ill-conditioned matrix, at its best scaling.
};

// T is float, double or Quad, or their complex number.
template <class T>
class Solver {
 public:
  // A is finite. A tolerance above zero refuses a matrix whose reciprocal condition number stays under it,
  // however the rows and columns are scaled. The other members need a regular verdict.
  Verdict factor(Matrix<const T> a, Quad tolerance);

  // Overwrites B, which is stored by rows, with the solution of A X = B or of A^T X = B, which does not conjugate.
  void solve(Matrix<T> b, bool transposed) const;
  void invert(Matrix<T> inverse) const;  // It is stored by rows.
  Complex<Wide> determinant() const;     // That of a real matrix has no imaginary part.
  void cofactors(Matrix<T> result) const;

 private:
  Matrix<T> factors() const { return Matrix<T>::row_major(factors_.data(), size_, size_); }
  void copy_scaled(Matrix<const T> a);
  Verdict factor_scaled(Matrix<const T> a);
  Verdict prefer_plain_scaling(Matrix<const T> a, Exponents exponents, Verdict verdict);
  Verdict seek_tolerance(Matrix<const T> a, Matrix<int> exponents, Quad tolerance);
  bool has_grown() const;
  bool has_cancelled_pivot() const;
  // These three are of the scaled matrix.
  void solve_scaled(Matrix<T> b, bool transposed) const;
  std::vector<int64_t> invert_scaled(Matrix<T> inverse) const;  // Returns which column of the inverse each one is.
  Quad reciprocal_condition() const;

  int64_t size_ = 0;
  Buffer<T> factors_;
  std::vector<int64_t> pivots_;
  Scaling scaling_{0};
  double norm_ = 0;  // The scaled matrix's largest row sum.
};

}  // namespace qt::linalg
