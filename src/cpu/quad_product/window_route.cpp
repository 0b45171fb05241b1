// Whole products on the window dot: the route of quad_product(), and the quad form of gemm().
#include <algorithm>

#include "cpu/gemm/gemm.h"
#include "cpu/quad_product/tile.h"
#include "cpu/quad_product/window.h"
#include "cpu/reduce/exact_sum.h"
#include "runtime/progress.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// Calls finish(i, j, dot, lane) with the dot product of row i of A and row j of B.
template <class F>
void for_each_dot(Matrix<const Quad> a, Matrix<const Quad> b, const F& finish) {
  const int64_t depth = a.columns;
  // Rows are unpacked in batches of about 8 MB, but with enough in each to repay unpacking the columns again.
  constexpr int64_t batch_entries = 1 << 18;
  constexpr int64_t least_rows = 16;
  // What unpacking an entry and finishing a sum cost, in terms of a dot.
  constexpr int64_t unpack_cost = 8;
  constexpr int64_t finish_cost = 40;
  const int64_t batch = std::min(a.rows, std::max<int64_t>(least_rows, batch_entries / depth));
  const SharedVectors rows(batch, depth);
  for (int64_t first = 0; first < a.rows; first += batch) {
    const int64_t count = std::min(batch, a.rows - first);
    parallel_each(count, grain_for(unpack_cost * depth), [&](int64_t i) {
      for (int64_t p = 0; p < depth; ++p) rows.set(i, p, a(first + i, p));
    });
    const int64_t group_cost = kLanes * (count * (depth + finish_cost) + unpack_cost * depth);
    parallel_for(divide_up(b.rows, kLanes), grain_for(group_cost), [&](int64_t begin, int64_t end) {
      const LaneVectors columns(kLanes, depth);
      for (int64_t j = begin * kLanes; j < end * kLanes; j += kLanes) {
        const auto lanes = static_cast<int>(std::min<int64_t>(kLanes, b.rows - j));
        for (int64_t p = 0; p < depth; ++p) {
          // Spare lanes repeat the last column, so that they need no run of terms that it skips.
          for (int lane = 0; lane < kLanes; ++lane) columns.set(lane, p, b(j + std::min(lane, lanes - 1), p));
        }
        for (int64_t i = 0; i < count; ++i) {
          const WindowDot dot(depth, rows.terms(i), columns.terms(0));
          for (int lane = 0; lane < lanes; ++lane) finish(first + i, j + lane, dot, lane);
        }
      }
      count_work((end - begin) * kLanes * count * depth);
    });
  }
}

}  // namespace

void multiply_by_window(const ProductTile& tile) {
  for_each_dot(tile.a.vectors, tile.b.vectors, [&](int64_t i, int64_t j, const WindowDot& dot, int lane) {
    tile.c(i, j) = dot.settled(lane).value_or(Quad::nan());
  });
}

template <>
void gemm<Quad>(Matrix<Quad> c, Matrix<const Quad> a, Matrix<const Quad> b, Update update) {
  if (c.rows == 0 || c.columns == 0) return;
  if (c.columns < kLanes && c.rows > c.columns)
    return gemm<Quad>(c.transposed(), b.transposed(), a.transposed(), update);
  const bool subtract = update == Update::subtract;
  if (c.columns <= 2 || a.columns == 0) {
    // Too few sums to fill the lanes.
    for (int64_t entry = 0; entry < c.rows * c.columns; ++entry) {
      const int64_t i = entry / c.columns;
      const int64_t j = entry % c.columns;
      ExactSum sum;
      if (subtract) sum.add(c(i, j));
      for (int64_t p = 0; p < a.columns; ++p) sum.add_product(subtract ? -a(i, p) : a(i, p), b(p, j));
      c(i, j) = sum.rounded();
    }
    return;
  }
  // Eight unpacked columns of this depth stay in the second cache.
  constexpr int64_t block_depth = 2048;
  for (int64_t p = 0; p < a.columns; p += block_depth) {
    const int64_t depth = std::min(block_depth, a.columns - p);
    for_each_dot(a.column_range(p, depth), b.row_range(p, depth).transposed(),
                 [&](int64_t i, int64_t j, const WindowDot& dot, int lane) {
                   const LongSum sum = dot.sum(lane);
                   if (!subtract && p == 0) {
                     c(i, j) = sum.rounded();
                   } else if (sum.magnitude != 0) {
                     c(i, j) = (Wide(c(i, j)) + (subtract ? -sum.widened() : sum.widened())).rounded();
                   }
                 });
  }
}

}  // namespace qt::cpu
