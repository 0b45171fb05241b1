#include "core/threads.h"
#include "kernels/product_tile.h"
#include "kernels/window.h"

namespace qt::kernels {

void multiply_by_window(const ProductTile& tile) {
  const int64_t depth = tile.depth();
  // Unpacks about 8 MB of rows at a time.
  const int64_t batch = std::min(tile.a.count(), std::max<int64_t>(16, (1 << 18) / depth));
  const SharedVectors rows(batch, depth);
  for (int64_t first = 0; first < tile.a.count(); first += batch) {
    const int64_t count = std::min(batch, tile.a.count() - first);
    parallel_each(count, grain_for(8 * depth), [&](int64_t i) {
      for (int64_t p = 0; p < depth; ++p) rows.set(i, p, tile.a.vectors(first + i, p));
    });
    parallel_for(divide_up(tile.b.count(), kLanes), grain_for(8 * depth * count), [&](int64_t begin, int64_t end) {
      const LaneVectors columns(kLanes, depth);
      for (int64_t j = begin * kLanes; j < end * kLanes; j += kLanes) {
        const auto lanes = static_cast<int>(std::min<int64_t>(kLanes, tile.b.count() - j));
        for (int64_t p = 0; p < depth; ++p) {
          // Spare lanes repeat the last column, so that they need no block that it skips.
          for (int lane = 0; lane < kLanes; ++lane)
            columns.set(lane, p, tile.b.vectors(j + std::min(lane, lanes - 1), p));
        }
        for (int64_t i = 0; i < count; ++i) {
          const WindowDot dot(depth, rows.terms(i), columns.terms(0));
          for (int lane = 0; lane < lanes; ++lane)
            tile.c(first + i, j + lane) = dot.settled(lane).value_or(Quad::nan());
        }
      }
    });
  }
}

}  // namespace qt::kernels
