// The leaves of the quad LU, Cholesky and triangular solve. In Crout's order, each entry is finished by one window
// dot, and rounded once.
#pragma once

#include "cpu/quad_product/window.h"
#include "linalg/dense.h"

namespace qt::linalg {

// Up to this many steps, halving would leave products too shallow for residues.
constexpr int64_t kCroutSteps = 64;

// The rows of L, or, on the transposed matrix, the columns of U or of a solution. Step j finishes their entries j. T is
// Quad or its complex number, which takes a position for each part.
template <class T>
class CroutSide {
 public:
  CroutSide(Matrix<T> a, int64_t steps, const Guards<T>& guards)
      : a_(a), guards_(guards), vectors_(a.rows, kParts<T> * steps), shared_(kParts<T>, kParts<T> * steps) {}

  // Makes the sums a(i, j) - a(i, p) weights(p, 0), over p < j, for i from `first` on.
  void eliminate(int64_t j, int64_t first, Matrix<const T> weights);
  // Writes those sums from `first` on, over the divisor.
  void divide(int64_t j, int64_t first, T divisor);

  // These are for the time between those two.
  cpu::Unpacked<cpu::kLanes> sum(int64_t i, int64_t j, int part = 0) const { return vectors_(i, kParts<T> * j + part); }
  T rounded_sum(int64_t i, int64_t j) const;
  // The row of the largest sum from `first` on. A complex one is measured by |re| + |im|.
  int64_t largest_sum(int64_t j, int64_t first) const;
  void swap(int64_t j, int64_t other);

 private:
  bool is_finite(int64_t i, int64_t j) const { return sum(i, j).is_finite() && sum(i, j, kParts<T> - 1).is_finite(); }
  Matrix<Quad> entries(int64_t j, int part, int64_t begin, int64_t end) const {
    return part_of(a_, part).transposed().block(j, begin, 1, end - begin);
  }

  Matrix<T> a_;
  const Guards<T>& guards_;
  // Position j holds the sums, until the entries replace them. A sum that is Inf or NaN is in the matrix.
  cpu::LaneVectors vectors_;
  cpu::SharedVectors shared_;
};

}  // namespace qt::linalg
