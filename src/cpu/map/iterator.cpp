#include "cpu/map/iterator.h"

#include <algorithm>
#include <array>

#include "runtime/threads.h"

namespace qt::cpu {
namespace {

struct Axis {
  int64_t size = 1;
  std::array<int64_t, kMaxOperands> steps{};
};

class Walk {
 public:
  Walk(const Tensor& target, const Tensors& sources, bool any_order) : operands_(length(sources) + 1) {
    axes_.resize(target.rank());
    for (int64_t d = 0; d < target.rank(); ++d) axes_[d].size = target.size(-1 - d);
    for (int64_t i = 0; i < operands_; ++i) {
      const Tensor& operand = i == 0 ? target : sources[i - 1];
      origins_[i] = i == 0 ? target.write() : const_cast<std::byte*>(operand.read());
      for (int64_t d = 0; d < operand.rank(); ++d) {
        if (operand.size(-1 - d) != 1) axes_[d].steps[i] = operand.stride(-1 - d) * element_size(operand.dtype());
      }
    }
    axes_.erase(std::remove_if(axes_.begin(), axes_.end(), [](const Axis& a) { return a.size == 1; }), axes_.end());
    if (any_order)
      std::sort(axes_.begin(), axes_.end(), [](const Axis& a, const Axis& b) { return a.steps[0] < b.steps[0]; });
    merge_axes();
    if (any_order && axes_.size() > 1) prepare_tiles();
  }

  void run(int64_t grain, FunctionRef<void(const Run&)> loop, bool threaded) const {
    int64_t count = tiled_ ? divide_up(axes_[0].size, kTile) * divide_up(axes_[1].size, kTile) : 1;
    for (size_t d = tiled_ ? 2 : 0; d < axes_.size(); ++d) count *= axes_[d].size;
    if (tiled_) {
      const int64_t tile_elements = std::min(kTile, axes_[0].size) * std::min(kTile, axes_[1].size);
      parallel_each(count, divide_up(grain, tile_elements), [&](int64_t tile) { run_tile(tile, loop); });
    } else if (threaded) {
      parallel_for(count, grain, [&](int64_t begin, int64_t end) { run_range(begin, end, loop); });
    } else {
      for (int64_t begin = 0; begin < count; begin += grain) {
        if (begin > 0) check_interrupt();
        run_range(begin, std::min(count, begin + grain), loop);
      }
    }
  }

 private:
  static constexpr int64_t kTile = 64;
  static constexpr int64_t kCacheLine = 64;
  static constexpr int64_t kShortRun = 8;

  void merge_axes() {
    size_t last = 0;
    for (size_t d = 1; d < axes_.size(); ++d) {
      bool continues = true;
      for (int64_t i = 0; i < operands_; ++i)
        continues = continues && axes_[d].steps[i] == axes_[last].steps[i] * axes_[last].size;
      if (continues) {
        axes_[last].size *= axes_[d].size;
      } else {
        axes_[++last] = axes_[d];
      }
    }
    axes_.resize(last + 1);
  }

  // Tiles keep a transposed source in cache, and let a long axis stand in for a very short run.
  void prepare_tiles() {
    if (axes_[0].size < kShortRun && axes_[1].size >= kTile) {
      std::swap(axes_[0], axes_[1]);
      tiled_ = true;
      return;
    }
    for (int64_t i = 1; i < operands_ && !tiled_; ++i) {
      for (size_t d = 1; d < axes_.size() && !tiled_; ++d) {
        const int64_t step = axes_[d].steps[i];
        tiled_ = axes_[0].steps[i] >= kCacheLine && step > 0 && step < kCacheLine;
        if (tiled_) std::swap(axes_[1], axes_[d]);
      }
    }
  }

  Run start() const {
    Run run{};
    std::copy(origins_.begin(), origins_.end(), run.data);
    std::copy(axes_[0].steps.begin(), axes_[0].steps.end(), run.steps);
    return run;
  }

  void advance(Run& run, size_t axis, int64_t count) const {
    for (int64_t i = 0; i < operands_; ++i) run.data[i] += axes_[axis].steps[i] * count;
  }

  void run_range(int64_t begin, int64_t end, FunctionRef<void(const Run&)> loop) const {
    Run run = start();
    int64_t position[kMaxRank];
    int64_t rest = begin;
    for (size_t d = 0; d < axes_.size(); ++d) {
      position[d] = rest % axes_[d].size;
      rest /= axes_[d].size;
      advance(run, d, position[d]);
    }
    for (;;) {
      run.count = std::min(axes_[0].size - position[0], end - begin);
      loop(run);
      begin += run.count;
      if (begin == end) return;
      advance(run, 0, -std::exchange(position[0], 0));
      size_t d = 1;
      for (; position[d] + 1 == axes_[d].size; ++d) advance(run, d, -std::exchange(position[d], 0));
      ++position[d];
      advance(run, d, 1);
    }
  }

  void run_tile(int64_t tile, FunctionRef<void(const Run&)> loop) const {
    Run run = start();
    int64_t extent[2] = {};
    for (size_t d = 0; d < axes_.size(); ++d) {
      const int64_t unit = d < 2 ? kTile : 1;
      const int64_t count = divide_up(axes_[d].size, unit);
      const int64_t first = tile % count * unit;
      tile /= count;
      advance(run, d, first);
      if (d < 2) extent[d] = std::min(kTile, axes_[d].size - first);
    }
    run.count = extent[0];
    for (int64_t row = 0; row < extent[1]; ++row) {
      if (row > 0) advance(run, 1, 1);
      loop(run);
    }
  }

  int64_t operands_;
  std::array<std::byte*, kMaxOperands> origins_{};
  std::vector<Axis> axes_;  // Innermost first.
  bool tiled_ = false;
};

}  // namespace

void for_each_run(const Tensor& target, const Tensors& sources, int64_t cost, FunctionRef<void(const Run&)> loop) {
  if (target.numel() > 0) Walk(target, sources, true).run(grain_for(cost), loop, true);
}

void for_each_run_in_order(const Tensor& target, const Tensors& sources, FunctionRef<void(const Run&)> loop) {
  if (target.numel() > 0) Walk(target, sources, false).run(grain_for(1), loop, false);
}

}  // namespace qt::cpu
