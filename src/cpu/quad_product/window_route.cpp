// Whole products on the window dot.
#include <algorithm>

#include "cpu/quad_product/tile.h"
#include "cpu/quad_product/window.h"
#include "runtime/progress.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// Calls dot(i, j, count, row, columns) with row i of A, and that many rows of B from j on, in lanes.
template <class F>
void for_each_dot(Matrix<const Quad> a, Matrix<const Quad> b, const F& dot) {
  const int64_t depth = a.columns;
  // Rows are unpacked in batches of about 8 MB, but with enough in each to repay unpacking the columns again.
  constexpr int64_t batch_entries = 1 << 18;
  constexpr int64_t least_rows = 16;
  // What unpacking an entry and finishing a sum cost, in terms of a dot.
  constexpr int64_t unpack_cost = 4;
  constexpr int64_t finish_cost = 12;
  const int64_t batch = std::min(a.rows, std::max<int64_t>(least_rows, batch_entries / depth));
  const SharedVectors rows(batch, depth);
  for (int64_t first = 0; first < a.rows; first += batch) {
    const int64_t count = std::min(batch, a.rows - first);
    parallel_each(count, grain_for(unpack_cost * depth),
                  [&](int64_t i) { rows.load(i, 0, a.row_range(first + i, 1)); });
    const int64_t group_cost = kLanes * (count * (depth + finish_cost) + unpack_cost * depth);
    parallel_for(divide_up(b.rows, kLanes), grain_for(group_cost), [&](int64_t begin, int64_t end) {
      const LaneVectors columns(kLanes, depth);
      for (int64_t j = begin * kLanes; j < end * kLanes; j += kLanes) {
        const auto lanes = static_cast<int>(std::min<int64_t>(kLanes, b.rows - j));
        columns.load(0, 0, b.row_range(j, lanes));
        for (int64_t i = 0; i < count; ++i) dot(first + i, j, lanes, rows.terms(i), columns.terms(0));
      }
      count_work((end - begin) * kLanes * count * depth);
    });
  }
}

}  // namespace

void multiply_by_window(const ProductTile& tile) {
  const auto window_dot = quad_product_kernels().window_dot;
  for_each_dot(tile.a.vectors, tile.b.vectors, [&](int64_t i, int64_t j, int count, WindowTerms x, WindowTerms y) {
    WindowNumbers<kLanes> sums;
    const WindowTops tops = window_dot(tile.depth(), x, y, sums.terms(), Update::assign);
    for (int lane = 0; lane < count; ++lane) {
      const bool all_zero = tops.top[lane] < kZeroExponent / 2;
      const std::optional<Quad> value = sums[lane].long_sum().settled(tops.error_exponent(lane, tile.depth()));
      tile.c(i, j + lane) = all_zero ? Quad::zero() : value.value_or(Quad::nan());
    }
  });
}

void update_by_window(Matrix<Quad> c, Matrix<const Quad> a, Matrix<const Quad> b, Update update,
                      const Guards<Quad>& guards) {
  const auto window_dot = quad_product_kernels().window_dot;
  // Eight unpacked columns of this depth stay in the second cache.
  constexpr int64_t block_depth = 2048;
  for (int64_t p = 0; p < a.columns; p += block_depth) {
    const Matrix<const Quad> rows = a.column_range(p, std::min(block_depth, a.columns - p));
    const Matrix<const Quad> columns = b.column_range(p, rows.columns);
    // To add a later block, it is subtracted from the negated sum.
    const Update step = p == 0 ? update : Update::subtract;
    for_each_dot(rows, columns, [&](int64_t i, int64_t j, int count, WindowTerms x, WindowTerms y) {
      const Matrix<Quad> entries = c.block(i, j, 1, count);
      const auto negate = [&] {
        for (int lane = 0; step != update && lane < count; ++lane) entries(0, lane) = Quad::zero() - entries(0, lane);
      };
      negate();
      WindowNumbers<kLanes> sums;
      if (count < kLanes) sums.clear(1);
      if (step == Update::subtract) guards.read(entries, sums.terms());
      if (i + 1 < c.rows) guards.prefetch(c.block(i + 1, j, 1, count));
      window_dot(rows.columns, x, y, sums.terms(), step);
      const bool finite = guards.write(entries, sums.terms());
      for (int lane = 0; !finite && lane < count; ++lane) {
        if (sums[lane].is_finite()) continue;
        const Quad sum = exact_dot(rows.row_range(i, 1), columns.row_range(j + lane, 1));
        entries(0, lane) = step == Update::assign ? sum : entries(0, lane) - sum;
      }
      negate();
    });
  }
}

}  // namespace qt::cpu
