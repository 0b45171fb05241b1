// One triangular factor in Crout's order, on the window dot. LU and Cholesky are built on it.
#pragma once

#include <vector>

#include "cpu/quad_product/window.h"
#include "linalg/solve/lu.h"
#include "runtime/progress.h"

namespace qt::linalg {

// The rows of L, or, on the transposed matrix, the columns of U.
class CroutSide {
 public:
  CroutSide(Matrix<Quad> a, int64_t steps) : a_(a), vectors_(a.rows, steps), shared_(1, steps), sums_(a.rows) {}

  // sums[i] = a(i, j) - the sum over p < j of a(i, p) other(p, j), for i from `first` on. The entry
  // itself is the last term, and stands at position j until store() replaces it.
  std::vector<Wide>& eliminate(int64_t j, int64_t first, Matrix<const Quad> other) {
    for (int64_t p = 0; p < j; ++p) shared_.set(0, p, -other(p, j));
    shared_.set(0, j, 1);
    const int64_t first_group = first / cpu::kLanes;
    parallel_each(divide_up(a_.rows, cpu::kLanes) - first_group, grain_for(16 * j + 800), [&](int64_t index) {
      const int64_t group = first_group + index;
      const int64_t begin = std::max(first, group * cpu::kLanes);
      const int64_t end = std::min(a_.rows, (group + 1) * cpu::kLanes);
      for (int64_t i = group * cpu::kLanes; i < (group + 1) * cpu::kLanes; ++i)
        vectors_.set(i, j, i >= begin && i < end ? a_(i, j) : Quad::zero());
      const cpu::WindowDot dot(j + 1, shared_.terms(0), vectors_.terms(group));
      for (int64_t i = begin; i < end; ++i) sums_[i] = dot.sum(static_cast<int>(i % cpu::kLanes)).widened();
    });
    count_work((a_.rows - first) * j);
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
  cpu::LaneVectors vectors_;
  cpu::SharedVectors shared_;
  std::vector<Wide> sums_;
};

}  // namespace qt::linalg
