// Substitution on the window dot. The lanes are columns of B, so threads never wait for each other.
#include <vector>

#include "cpu/quad_product/window.h"
#include "linalg/solve/triangular.h"
#include "runtime/progress.h"
#include "runtime/threads.h"

namespace qt::linalg {
namespace {

using cpu::kLanes;

// For columns that meet Inf, NaN or a zero divisor, which the window dot cannot carry.
void substitute_plainly(Matrix<const Quad> a, Diagonal diagonal, Matrix<Quad> b, int64_t first_row, int64_t column) {
  for (int64_t i = first_row; i < a.rows; ++i) {
    check_interrupt();
    Quad sum = b(i, column);
    for (int64_t p = 0; p < i; ++p) sum -= a(i, p) * b(p, column);
    b(i, column) = diagonal == Diagonal::unit ? sum : sum / a(i, i);
  }
}

class LowerTriangle {
 public:
  LowerTriangle(Matrix<const Quad> a, Diagonal diagonal)
      : a_(a), diagonal_(diagonal), rows_(1, start(a.rows)), inverses_(a.rows, 1), regular_(a.rows) {
    parallel_each(a.rows, grain_for(4 * a.rows), [&](int64_t i) {
      bool finite = true;
      for (int64_t p = 0; p < i; ++p) {
        finite = finite && a(i, p).is_finite();
        rows_.set(0, start(i) + p, -a(i, p));
      }
      rows_.set(0, start(i) + i, 1);
      const bool divides = diagonal == Diagonal::unit || (a(i, i).is_finite() && !a(i, i).is_zero());
      regular_[i] = finite && divides ? 1 : 0;
      if (diagonal == Diagonal::stored && divides) inverses_[i] = 1 / Wide(a(i, i));
    });
  }

  // For at most kLanes columns. Position i of the lanes holds b_i until x_i replaces it.
  void solve(Matrix<Quad> b, const cpu::LaneVectors& lanes) const {
    const auto width = static_cast<int>(b.columns);
    bool plain[kLanes] = {};
    int64_t skipped = 0;  // Leading rows of zeros, as an identity has.
    for (int64_t i = 0; i < b.rows; ++i) {
      if (i % 256 == 255) check_interrupt();
      bool zeros = skipped == i && regular_[i] != 0;
      for (int lane = 0; lane < kLanes; ++lane) {
        const Quad value = b(i, std::min(lane, width - 1));
        zeros = zeros && value.is_zero();
        lanes.set(lane, i, value);
      }
      if (zeros) {
        ++skipped;
        continue;
      }
      const cpu::WindowDot dot(i + 1 - skipped, rows_.terms(0, start(i) + skipped), lanes.terms(0, skipped));
      for (int lane = 0; lane < kLanes; ++lane) {
        const Wide sum = dot.sum(lane).widened();
        const Quad x =
            sum.is_zero() ? Quad::zero() : (diagonal_ == Diagonal::unit ? sum : sum * inverses_[i]).rounded();
        lanes.set(lane, i, x);
        if (lane >= width || plain[lane]) continue;
        plain[lane] = regular_[i] == 0 || !x.is_finite() || !b(i, lane).is_finite();
        if (plain[lane]) {
          substitute_plainly(a_, diagonal_, b, i, lane);
        } else {
          b(i, lane) = x;
        }
      }
    }
    count_work(width * start(b.rows - skipped));
  }

 private:
  static int64_t start(int64_t row) { return row * (row + 1) / 2; }

  Matrix<const Quad> a_;
  Diagonal diagonal_;
  cpu::SharedVectors rows_;  // Row i is -a_i0, ..., -a_i(i-1), 1.
  std::vector<Wide> inverses_;
  std::vector<uint8_t> regular_;
};

}  // namespace

void solve_triangular(Matrix<const Quad> a, Triangle triangle, Diagonal diagonal, Matrix<Quad> b) {
  if (b.rows == 0 || b.columns == 0) return;
  if (triangle == Triangle::upper) return solve_triangular(a.reversed(), Triangle::lower, diagonal, b.reversed());
  const LowerTriangle lower(a, diagonal);
  parallel_for(divide_up(b.columns, kLanes), grain_for(4 * b.rows * (b.rows + 64)), [&](int64_t begin, int64_t end) {
    const cpu::LaneVectors lanes(kLanes, b.rows);
    for (int64_t j = begin * kLanes; j < end * kLanes; j += kLanes) {
      lower.solve(b.column_range(j, std::min<int64_t>(kLanes, b.columns - j)), lanes);
    }
  });
}

}  // namespace qt::linalg
