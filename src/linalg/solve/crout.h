// The leaves of the quad LU, Cholesky and triangular solve. In Crout's order, each entry is finished by one window
// dot, and rounded once.
#pragma once

#include "cpu/quad_product/window.h"
#include "linalg/dense.h"

namespace qt::linalg {

// Up to this many steps, halving would leave products too shallow for residues.
constexpr int64_t kCroutSteps = 64;

// The rows of L, or, on the transposed matrix, the columns of U or of a solution. Step j finishes their entries j.
class CroutSide {
 public:
  CroutSide(Matrix<Quad> a, int64_t steps, const Guards<Quad>& guards)
      : a_(a), guards_(guards), vectors_(a.rows, steps), shared_(1, steps) {}

  // Makes the sums a(i, j) - a(i, p) other(p, j), over p < j, for i from `first` on.
  void eliminate(int64_t j, int64_t first, Matrix<const Quad> other);
  // Writes those sums from `first` on, over the divisor.
  void divide(int64_t j, int64_t first, Quad divisor);

  // These are for the time between those two.
  cpu::Unpacked<cpu::kLanes> sum(int64_t i, int64_t j) const { return vectors_(i, j); }
  Quad rounded_sum(int64_t i, int64_t j) const { return sum(i, j).is_finite() ? sum(i, j).rounded() : a_(i, j); }
  void swap(int64_t j, int64_t other);

 private:
  Matrix<Quad> entries(int64_t j, int64_t begin, int64_t end) const {
    return a_.transposed().block(j, begin, 1, end - begin);
  }

  Matrix<Quad> a_;
  const Guards<Quad>& guards_;
  // Position j holds the sums, until the entries replace them. A sum that is Inf or NaN is in the matrix.
  cpu::LaneVectors vectors_;
  cpu::SharedVectors shared_;
};

}  // namespace qt::linalg
