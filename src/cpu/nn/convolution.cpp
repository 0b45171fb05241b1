// A stretch of the grid is staged for all channels, multiplied by the weights, and moved to its place in the result.
// The gradient of the input is the same work with the planes' roles exchanged, and the shifts reversed.
#include "cpu/nn/convolution.h"

#include "cpu/gemm/matmul.h"
#include "cpu/map/copy.h"
#include "cpu/map/search.h"
#include "cpu/map/transpose.h"
#include "cpu/nn/convolution_grid.h"
#include "cpu/reduce/reduce.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// A stretch has about this many elements, so that it stays in the second cache, and within these limits of positions.
constexpr int64_t kStretchElements = 1 << 17;
constexpr int64_t kShortestStretch = 384;
constexpr int64_t kLongestStretch = 1152;
// This many rows are combined at a time, so that a tile of them stays in the first cache, and long sums stay accurate.
constexpr int64_t kCombinedDepth = 192;
constexpr int64_t kConvolutionTasks = 16;

// Quads are multiplied as plain matrices, so they need all dims unfolded, and no tiles.
template <class T>
ConvolutionKernel<T> convolution_kernel() {
  if constexpr (std::is_same_v<T, float>) {
    return convolution_kernels().floats;
  } else if constexpr (std::is_same_v<T, double>) {
    return convolution_kernels().doubles;
  } else {
    ConvolutionKernel<T> kernel{1, 1, 1, nullptr, nullptr, nullptr, nullptr};
    kernel.gather = [](T* staged, const T* stored, StagedRuns all) {
      for (const StagedRun* run = all.runs; run < all.runs + all.count; ++run) {
        for (int64_t i = 0; i < run->count; ++i) staged[run->staged + i] = stored[run->stored + i * all.step];
      }
    };
    kernel.scatter = [](T* stored, const T* staged, StagedRuns all, const T* bias) {
      for (const StagedRun* run = all.runs; run < all.runs + all.count; ++run) {
        for (int64_t i = 0; i < run->count; ++i) {
          T& target = stored[run->stored + i * all.step];
          target = staged[run->staged + i] + (bias != nullptr ? *bias : target);
        }
      }
    };
    return kernel;
  }
}

// Covers the runs with vectors, each from the first position that is left, and stages the runs as those lie end to end.
void cover_with_vectors(std::vector<StagedRun>& runs, int64_t width, std::vector<int64_t>& starts) {
  starts.clear();
  for (StagedRun& run : runs) {
    const int64_t end = run.staged + run.count;
    if (starts.empty() || starts.back() + width <= run.staged) starts.push_back(run.staged);
    run.staged += (length(starts) - 1) * width - starts.back();
    while (starts.back() + width < end) starts.push_back(starts.back() + width);
  }
}

Tensor filled_by_channel(const Shape& shape, const Tensor& values) {
  Layout layout{shape, Shape(shape.size(), 0), values.layout().offset};
  layout.strides[1] = values.rank() == 0 ? 0 : values.stride(0);
  return copied(values.with_layout(layout), values.dtype());
}

template <class T>
class Convolver {
 public:
  Convolver(const Convolution& c, ConvolutionPart wanted, bool unfolds_all)
      : c_(c),
        wanted_(wanted),
        from_(wanted == kInput ? kOutput : kInput),
        to_(wanted == kInput ? kInput : kOutput),
        grid_(c, unfolds_all),
        channels_(c.shapes[from_][1] / c.groups),
        rows_(c.shapes[to_][1] / c.groups),
        source_planes_(wanted == kInput ? 1 : length(grid_.inputs)),
        passes_(wanted == kInput ? grid_.inputs.size() : 1) {
    divide_work();
    for (int64_t channel = 0; channel < channels_; ++channel) {
      for (int64_t k = 0; k < length(grid_.taps); ++k) {
        const auto [plane, shift] = grid_.taps[k];
        Pass& pass = passes_[wanted == kInput ? plane : 0];
        pass.offsets.push_back(wanted == kInput ? channel * source_pitch_ + grid_.largest_shift - shift
                                                : (channel * source_planes_ + plane) * source_pitch_ + shift);
        pass.weights.push_back(channel * (wanted == kInput ? rows_ : 1) * length(grid_.taps) + k);
      }
    }
  }

  Tensor run(const std::array<Tensor, 3>& parts, const Tensor& bias) {
    const Shape& shape = c_.shapes[wanted_];
    const Tensor shifts = bias.defined() ? packed(bias, dtype_of<T>()) : full({c_.shapes[to_][1]}, 0, dtype_of<T>());
    const bool adds = wanted_ == kInput && !grid_.holds_each_once;
    Tensor result = wanted_ == kWeight ? full(concatenated({ranges_}, shape), 0, dtype_of<T>())
                    : !adds            ? Tensor::uninitialized(shape, dtype_of<T>())
                    : bias.defined()   ? filled_by_channel(shape, shifts)
                                       : full(shape, 0, dtype_of<T>());
    bias_ = adds ? nullptr : shifts.read<T>();
    for (const ConvolutionPart part : {kInput, kWeight, kOutput})
      data_[part] = part == wanted_ ? result.write<T>() : const_cast<T*>(parts[part].read<T>());
    if (wanted_ != kWeight) pack_weights();
    parallel_each(ranges_ * shares_, 1, [&](int64_t task) { run_task(task / shares_, task % shares_); });
    if (wanted_ != kWeight) return result;
    return (ranges_ == 1 ? result : sum(result, {0}, dtype_of<T>())).with_layout(Layout::contiguous(shape));
  }

 private:
  static constexpr bool kIsQuad = std::is_same_v<T, Quad>;

  // The product that makes one plane of the result.
  struct Pass {
    std::vector<int64_t> offsets;  // Of its rows among those staged.
    std::vector<int64_t> weights;  // Where the first row of the result has its weight for each.
    Buffer<T> strips;
  };
  // Where one plane of the result lies in a stretch.
  struct Cover {
    std::vector<StagedRun> runs;
    std::vector<int64_t> starts;
    int64_t vectors;
  };

  const ConvolutionGrid::Plane& plane_of(ConvolutionPart part, int64_t index) const {
    return part == kInput ? grid_.inputs[index] : grid_.output;
  }
  int64_t strip_count() const { return divide_up(rows_, kernel_.tile_rows); }

  // A task takes a range of positions, and a share of the blocks of rows. Each range sums its own gradient of the
  // weight. All of this depends on the shapes alone.
  void divide_work() {
    constexpr int64_t task_products = 1 << 19;
    constexpr int64_t partial_elements = 1 << 18;
    constexpr int64_t fewest_rows = 128;
    const int64_t weights = element_count(c_.shapes[kWeight]);
    const int64_t longest =
        std::max(std::clamp(kStretchElements / (channels_ * source_planes_ + rows_),
                            wanted_ == kWeight ? 2 * kShortestStretch : kShortestStretch, kLongestStretch),
                 2 * grid_.largest_shift);
    const int64_t tasks = std::clamp<int64_t>(
        grid_.positions / divide_up(task_products, kIsQuad ? 64 * weights : weights), 1, kConvolutionTasks);
    ranges_ = std::clamp<int64_t>(grid_.positions / longest, 1, tasks);
    if (wanted_ == kWeight) ranges_ = std::min(ranges_, divide_up(partial_elements, weights));
    if (ranges_ > 1) ranges_ -= ranges_ % 2;
    range_ = round_up(divide_up(grid_.positions, ranges_), wanted_ == kInput ? grid_.block : 1);
    ranges_ = divide_up(grid_.positions, range_);
    stretch_ = divide_up(range_, divide_up(range_, longest));
    const int64_t blocks = std::clamp<int64_t>(tasks / ranges_ / c_.groups, 1, divide_up(rows_, fewest_rows));
    block_rows_ = round_up(divide_up(rows_, blocks), kernel_.tile_rows);
    shares_ = std::min(tasks / ranges_, c_.groups * divide_up(rows_, block_rows_));
    // Rows that are an odd number of cache lines apart do not compete for the same sets.
    constexpr int64_t line = 64 / sizeof(T);
    const int64_t slack = int64_t{kernel_.width} * kernel_.tile_vectors;
    source_pitch_ = round_up(stretch_ + grid_.largest_shift + slack, 2 * line) + line;
    target_pitch_ = round_up(stretch_ + slack, 2 * line) + line;
  }

  void pack_weights() {
    const int64_t height = kernel_.tile_rows;
    const int64_t taps = length(grid_.taps);
    const int64_t row_stride = wanted_ == kInput ? taps : channels_ * taps;
    for (Pass& pass : passes_) {
      const int64_t depth = length(pass.weights);
      pass.strips = Buffer<T>(c_.groups * strip_count() * height * depth);
      parallel_each(c_.groups * strip_count(), grain_for(height * depth), [&](int64_t strip) {
        const int64_t first = strip % strip_count() * height;
        const int64_t count = std::min(height, rows_ - first);
        const T* from = data_[kWeight] + strip / strip_count() * rows_ * channels_ * taps + first * row_stride;
        T* to = pass.strips.data() + strip * height * depth;
        if (count < height) std::fill_n(to, height * depth, T{});
        if constexpr (!kIsQuad) {
          if (wanted_ == kOutput) return transpose(to, height, from, row_stride, count, depth);
        }
        for (const int64_t weight : pass.weights) {
          for (int64_t i = 0; i < count; ++i) to[i] = from[i * row_stride + weight];
          to += height;
        }
      });
    }
  }

  void run_task(int64_t range, int64_t share) const {
    const int64_t blocks = divide_up(rows_, block_rows_);
    const int64_t area = element_count({c_.shapes[from_].begin() + 2, c_.shapes[from_].end()});
    const int64_t source_size = element_count({channels_ * source_planes_, source_pitch_});
    const Buffer<T> source(source_size);
    const Buffer<T> target(block_rows_ * target_pitch_);
    std::vector<std::vector<StagedRun>> runs(source_planes_);
    std::vector<Cover> covers(passes_.size());
    const int64_t last = std::min(grid_.positions, (range + 1) * range_);
    for (int64_t begin = range * range_; begin < last; begin += stretch_) {
      const int64_t end = std::min(last, begin + stretch_);
      const int64_t lead = wanted_ == kInput ? grid_.largest_shift : 0;
      for (int64_t p = 0; p < source_planes_; ++p)
        grid_.find_runs(plane_of(from_, p), begin - lead, end - lead + grid_.largest_shift, runs[p]);
      for (int64_t p = 0; p < length(covers); ++p) find_cover(plane_of(to_, p), begin, end, covers[p]);
      // Every group leaves the same gaps.
      std::fill_n(source.data(), source_size, T{});
      if (wanted_ == kWeight) std::fill_n(target.data(), block_rows_ * target_pitch_, T{});
      for (int64_t unit = c_.groups * blocks * share / shares_; unit < c_.groups * blocks * (share + 1) / shares_;
           ++unit) {
        const int64_t group = unit / blocks;
        const int64_t first = unit % blocks * block_rows_;
        for (int64_t channel = 0; channel < channels_; ++channel) {
          for (int64_t p = 0; p < source_planes_; ++p) {
            kernel_.gather(&source[(channel * source_planes_ + p) * source_pitch_],
                           data_[from_] + (group * channels_ + channel) * area,
                           {runs[p].data(), length(runs[p]), plane_of(from_, p).stride.back()});
          }
        }
        const Matrix<T> block{target.data(), std::min(block_rows_, rows_ - first), end - begin, target_pitch_, 1};
        for (int64_t p = 0; p < length(covers); ++p) run_pass(p, covers[p], source.data(), block, group, first, range);
      }
    }
  }

  void find_cover(const ConvolutionGrid::Plane& plane, int64_t begin, int64_t end, Cover& cover) const {
    grid_.find_runs(plane, begin, end, cover.runs);
    if (kIsQuad) return;
    cover_with_vectors(cover.runs, kernel_.width, cover.starts);
    cover.vectors = length(cover.starts);
    while (length(cover.starts) % kernel_.tile_vectors != 0) cover.starts.push_back(cover.starts.back());
  }

  // For the rows of a group from `first` on.
  void run_pass(int64_t index, const Cover& cover, const T* source, Matrix<T> block, int64_t group, int64_t first,
                int64_t range) const {
    if (cover.runs.empty()) return;
    const Pass& pass = passes_[index];
    const int64_t depth = length(pass.offsets);
    const int64_t row = group * rows_ + first;
    const StagedRuns runs{cover.runs.data(), length(cover.runs), plane_of(to_, index).stride.back()};
    T* stored = data_[to_] + row * target_area_;
    if (wanted_ == kWeight) {
      for (int64_t i = 0; i < block.rows; ++i) kernel_.gather(&block(i, 0), stored + i * target_area_, runs);
    }
    T* weights = wanted_ == kWeight ? data_[kWeight] + (range * c_.groups * rows_ + row) * depth
                                    : &pass.strips[(group * strip_count() * kernel_.tile_rows + first) * depth];
    const auto matrix = Matrix<T>::row_major(weights, block.rows, depth);
    if constexpr (kIsQuad) {
      multiply_patches(matrix, {source, depth, block.columns, source_pitch_, 1}, block);
    } else {
      const int64_t step = round_up(divide_up(depth, divide_up(depth, kCombinedDepth)), kernel_.tile_vectors);
      for (int64_t p = 0; p < depth; p += step) {
        check_interrupt();
        const ShiftedRows<T> rows{source, &pass.offsets[p], std::min(step, depth - p), cover.starts.data(),
                                  cover.vectors};
        if (wanted_ == kWeight) {
          kernel_.correlate(matrix.column_range(p, rows.depth), block, rows);
        } else {
          kernel_.combine(block, weights + p * kernel_.tile_rows, depth * kernel_.tile_rows, rows, p > 0);
        }
      }
    }
    for (int64_t i = 0; wanted_ != kWeight && i < block.rows; ++i)
      kernel_.scatter(stored + i * target_area_, &block(i, 0), runs, bias_ != nullptr ? bias_ + row + i : nullptr);
  }

  void multiply_patches(Matrix<T> weights, Matrix<const T> patches, Matrix<T> block) const {
    check_interrupt();
    if (wanted_ != kWeight) return multiply<T>(block, weights, patches);
    const Buffer<T> terms(weights.rows * weights.columns);
    multiply<T>(Matrix<T>::row_major(terms.data(), weights.rows, weights.columns), block, patches.transposed());
    for (int64_t i = 0; i < weights.rows * weights.columns; ++i) weights.data[i] += terms[i];
  }

  const Convolution& c_;
  ConvolutionPart wanted_;
  ConvolutionPart from_;
  ConvolutionPart to_;
  ConvolutionGrid grid_;
  int64_t channels_;  // In one group of the source,
  int64_t rows_;      // and in one of the target.
  int64_t source_planes_;
  std::vector<Pass> passes_;
  ConvolutionKernel<T> kernel_ = convolution_kernel<T>();
  int64_t target_area_ = element_count({c_.shapes[to_].begin() + 2, c_.shapes[to_].end()});
  int64_t ranges_ = 0;
  int64_t range_ = 0;
  int64_t shares_ = 0;
  int64_t block_rows_ = 0;
  int64_t stretch_ = 0;
  int64_t source_pitch_ = 0;
  int64_t target_pitch_ = 0;
  std::array<T*, 3> data_{};
  const T* bias_ = nullptr;
};

}  // namespace

Tensor convolve(const Convolution& convolution, ConvolutionPart wanted, std::array<Tensor, 3> parts,
                const Tensor& bias) {
  const DType dtype = parts[wanted == kInput ? kWeight : kInput].dtype();
  const Shape& shape = convolution.shapes[wanted];
  for (const Shape& each : convolution.shapes) {
    if (element_count(each) == 0) return bias.defined() ? filled_by_channel(shape, bias) : full(shape, 0, dtype);
  }
  for (const ConvolutionPart part : {kInput, kWeight, kOutput}) {
    if (part != wanted) parts[part] = packed(parts[part], dtype);
  }
  return visit_floating(dtype, [&](auto zero) {
    const auto run = [&](bool unfolds_all) {
      return Convolver<decltype(zero)>(convolution, wanted, unfolds_all).run(parts, bias);
    };
    // The gradients multiply by the zeros between the output's rows, which would turn an infinity into NaN.
    if (dtype == DType::float128 || (wanted == kInput && !all_finite(parts[kWeight]))) return run(true);
    Tensor result = run(false);
    return wanted == kWeight && !all_finite(result) ? run(true) : result;
  });
}

}  // namespace qt::cpu
