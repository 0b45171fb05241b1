#include "cpu/nn/convolution_grid.h"

#include <algorithm>
#include <numeric>

#include "number/bits.h"
#include "runtime/memory.h"

namespace qt::cpu {
namespace {

// The first place of a grid that holds this element of a dim, or a later one.
int64_t first_place(int64_t element, int64_t stride, int64_t origin) {
  return divide_up(std::max<int64_t>(0, element - origin), stride);
}

// Vectors run on over the room between short rows. With many filters, that wastes more than unfolding costs.
bool has_short_rows(const Convolution& c, int64_t room) {
  constexpr int64_t short_row = 14;
  const int64_t width = c.shapes[kOutput].back();
  const int64_t filters = c.shapes[kWeight][0] / c.groups;
  return width < short_row && room > 0 && filters >= 32 && c.shapes[kWeight][1] >= 16;
}

}  // namespace

ConvolutionGrid::ConvolutionGrid(const Convolution& c, bool unfolds_all)
    : sizes(c.stride.size()),
      output{&c.shapes[kOutput], Shape(sizes.size(), 1), Shape(sizes.size(), 0)},
      inputs{{&c.shapes[kInput], c.stride, Shape(sizes.size(), 0)}},
      taps{{0, 0}} {
  require_room(element_count({c.shapes[kWeight].begin() + 2, c.shapes[kWeight].end()}), 4 * sizeof(Plane));
  int64_t inner = 1;
  for (int64_t d = length(sizes) - 1; d >= 0; inner = element_count({inner, sizes[d--]})) {
    const int64_t in = c.shapes[kInput][2 + d];
    const int64_t out = c.shapes[kOutput][2 + d];
    const int64_t kernel = c.shapes[kWeight][2 + d];
    const int64_t stride = c.stride[d];
    int64_t room = (kernel - 1) * c.dilation[d] / stride;
    const bool unfolds = room > 0 && (unfolds_all || room > out || (d == length(sizes) - 1 && has_short_rows(c, room)));
    if (unfolds) room = 0;
    // The phases of the taps repeat with this period.
    const int64_t phases = unfolds ? kernel : std::min(kernel, stride / std::gcd(stride, c.dilation[d]));

    std::vector<Plane> planes;
    int64_t shared = room;  // The zeros before one row can also be those after the last.
    for (int64_t k = 0; k < phases; ++k) {
      const int64_t origin = (unfolds ? k * c.dilation[d] : k * c.dilation[d] % stride) - c.padding[d];
      shared = std::min({shared, first_place(0, stride, origin), out + room - first_place(in, stride, origin)});
      for (const Plane& plane : inputs) planes.emplace_back(plane).origin[d] = origin;
    }
    std::vector<Tap> wider;
    for (int64_t k = 0; k < kernel; ++k) {
      const int64_t shift = unfolds ? 0 : k * c.dilation[d] / stride * inner;
      for (const Tap& tap : taps) wider.push_back({k % phases * length(inputs) + tap.plane, shift + tap.shift});
    }
    inputs = std::move(planes);
    taps = std::move(wider);
    sizes[d] = out + room - std::max<int64_t>(0, shared);
    if (unfolds) block = element_count({inner, sizes[d]});
    holds_each_once = holds_each_once && !unfolds && phases == stride && sizes[d] * stride - c.padding[d] >= in;
  }
  positions = element_count({inner, c.shapes[kOutput][0]});
  largest_shift = taps.back().shift;
}

void ConvolutionGrid::find_runs(const Plane& plane, int64_t begin, int64_t end, std::vector<StagedRun>& runs) const {
  runs.clear();
  const Shape& shape = *plane.shape;
  const int64_t width = sizes.back();
  const int64_t step = plane.stride.back();
  const int64_t origin = plane.origin.back();
  const int64_t left = first_place(0, step, origin);
  const int64_t right = std::min(width, first_place(shape.back(), step, origin));
  for (int64_t row = std::max<int64_t>(0, begin) / width; row * width < std::min(end, positions); ++row) {
    const int64_t first = std::max(left, begin - row * width);
    const int64_t count = std::min(right, end - row * width) - first;
    int64_t stored = first * step + origin;
    int64_t inner = shape.back();
    int64_t rest = row;
    bool inside = count > 0;
    for (int64_t d = length(sizes) - 2; d >= 0 && inside; inner *= shape[2 + d], rest /= sizes[d--]) {
      const int64_t index = rest % sizes[d] * plane.stride[d] + plane.origin[d];
      inside = index >= 0 && index < shape[2 + d];
      if (inside) stored += index * inner;
    }
    if (!inside) continue;
    const StagedRun run{row * width + first - begin, stored + rest * shape[1] * inner, count};
    if (!runs.empty() && runs.back().staged + runs.back().count == run.staged &&
        runs.back().stored + runs.back().count * step == run.stored) {
      runs.back().count += count;
    } else {
      runs.push_back(run);
    }
  }
}

}  // namespace qt::cpu
