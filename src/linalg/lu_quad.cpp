// Crout's LU on the window dot: step j finishes column j of L and row j of U, each entry in one dot.
#include <vector>

#include "core/threads.h"
#include "kernels/window.h"
#include "linalg/lu.h"

namespace qt::linalg {
namespace {

using kernels::kLanes;

// One half of the factorization: the rows of L, or, on the transposed matrix, the columns of U.
class CroutSide {
 public:
  CroutSide(Matrix<Quad> a, int64_t steps) : a_(a), vectors_(a.rows, steps), shared_(1, steps), sums_(a.rows) {}

  // sums[i] = a(i, j) - the sum over p < j of a(i, p) a(p, j), for i from `first` on. The entry
  // itself is the last term, and stands at position j until store() replaces it.
  std::vector<Wide>& eliminate(int64_t j, int64_t first) {
    for (int64_t p = 0; p < j; ++p) shared_.set(0, p, -a_(p, j));
    shared_.set(0, j, 1);
    const int64_t first_group = first / kLanes;
    parallel_each(divide_up(a_.rows, kLanes) - first_group, grain_for(16 * j + 800), [&](int64_t index) {
      const int64_t group = first_group + index;
      const int64_t begin = std::max(first, group * kLanes);
      const int64_t end = std::min(a_.rows, (group + 1) * kLanes);
      for (int64_t i = group * kLanes; i < (group + 1) * kLanes; ++i)
        vectors_.set(i, j, i >= begin && i < end ? a_(i, j) : Quad::zero());
      const kernels::WindowDot dot(j + 1, shared_.terms(0), vectors_.terms(group));
      for (int64_t i = begin; i < end; ++i) sums_[i] = dot.sum(static_cast<int>(i % kLanes)).widened();
    });
    return sums_;
  }

  void store(int64_t j, Wide factor) {
    parallel_each(a_.rows - j - 1, grain_for(256), [&](int64_t index) {
      const int64_t i = j + 1 + index;
      a_(i, j) = sums_[i].is_zero() ? Quad::zero() : (sums_[i] * factor).rounded();
      vectors_.set(i, j, a_(i, j));
    });
  }

  void swap(int64_t j, int64_t other) {
    swap_rows(a_, j, other);
    vectors_.swap(j, other, j);
    std::swap(sums_[j], sums_[other]);
  }

 private:
  Matrix<Quad> a_;
  kernels::LaneVectors vectors_;
  kernels::SharedVectors shared_;
  std::vector<Wide> sums_;
};

}  // namespace

void factor_lu(Matrix<Quad> a, int64_t* pivots) {
  const int64_t steps = std::min(a.rows, a.columns);
  CroutSide lower(a, steps);
  CroutSide upper(a.transposed(), steps);
  for (int64_t j = 0; j < steps; ++j) {
    check_interrupt();
    const std::vector<Wide>& column = lower.eliminate(j, j);
    pivots[j] = std::max_element(column.begin() + j, column.end(), Wide::smaller_magnitude) - column.begin();
    if (pivots[j] != j) lower.swap(j, pivots[j]);
    const Quad pivot = a(j, j) = column[j].rounded();
    lower.store(j, pivot.is_zero() || !pivot.is_finite() ? 0 : 1 / Wide(pivot));
    upper.eliminate(j, j + 1);
    upper.store(j, 1);
  }
}

}  // namespace qt::linalg
