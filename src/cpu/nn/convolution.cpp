#include "cpu/nn/convolution.h"

#include "cpu/gemm/gemm.h"
#include "cpu/gemm/matmul.h"
#include "cpu/map/copy.h"
#include "cpu/reduce/reduce.h"
#include "cpu/simd/shuffle.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// About this many output pixels go into one product, so that their patches stay in the second cache.
constexpr int64_t kStripPixels = 384;

// Copies or adds a run, which is too short to be worth a call.
template <bool Add, class T>
[[gnu::always_inline]] inline void move_run(T* to, int64_t to_step, const T* from, int64_t from_step, int64_t count) {
  int64_t i = 0;
  if constexpr (!std::is_same_v<T, Quad>) {
    constexpr int64_t width = 16 / sizeof(T);
    using Values = typename VectorType<T, 16>::Type;
    for (; to_step == 1 && from_step == 1 && i + width <= count; i += width) {
      Values values;
      Values old{};
      std::memcpy(&values, from + i, sizeof values);
      if (Add) std::memcpy(&old, to + i, sizeof old);
      if (Add) values += old;
      std::memcpy(to + i, &values, sizeof values);
    }
  }
  for (; i < count; ++i) to[i * to_step] = Add ? to[i * to_step] + from[i * from_step] : from[i * from_step];
}

// Works on strips: runs of output rows, counted through all the samples, in one group of channels.
template <class T>
class Convolver {
 public:
  Convolver(const Convolution& convolution, ConvolutionPart wanted, std::array<T*, 3> data)
      : c_(convolution),
        in_(c_.shapes[kInput]),
        kernel_(c_.shapes[kWeight]),
        out_(c_.shapes[kOutput]),
        wanted_(wanted),
        data_(data),
        filters_(out_[1] / c_.groups),
        taps_(kernel_[1] * kernel_[2] * kernel_[3]),
        strip_rows_(divide_up(kStripPixels, out_[3])),
        patches_(taps_ * strip_rows_ * out_[3]),
        pixels_(filters_ * strip_rows_ * out_[3]),
        partial_(wanted == kWeight ? filters_ * taps_ : 0) {}

  // Writes the output of these samples, or adds to the gradient of the input or the weight.
  void run(int64_t first_sample, int64_t end_sample) const {
    const int64_t end = end_sample * out_[2];
    for (int64_t first = first_sample * out_[2]; first < end; first += strip_rows_) {
      check_interrupt();
      for (int64_t group = 0; group < c_.groups; ++group) run_strip(group, first, std::min(strip_rows_, end - first));
    }
  }

 private:
  void run_strip(int64_t group, int64_t first, int64_t rows) const {
    const auto patches = Matrix<T>::row_major(patches_.data(), taps_, rows * out_[3]);
    const auto pixels = Matrix<T>::row_major(pixels_.data(), filters_, rows * out_[3]);
    const auto weight = Matrix<T>::row_major(data_[kWeight] + group * filters_ * taps_, filters_, taps_);
    if (wanted_ != kInput) move_patches(patches, group, first, rows);
    if (wanted_ != kOutput) move_pixels(pixels, group, first, rows);
    if (wanted_ == kOutput) {
      multiply<T>(pixels, weight, patches);
      move_pixels(pixels, group, first, rows);
    } else if (wanted_ == kInput) {
      multiply<T>(patches, weight.transposed(), pixels);
      move_patches(patches, group, first, rows);
    } else {
      multiply<T>(Matrix<T>::row_major(partial_.data(), filters_, taps_), pixels, patches.transposed());
      move_run<true>(weight.data, 1, partial_.data(), 1, filters_ * taps_);
    }
  }

  void move_pixels(Matrix<T> pixels, int64_t group, int64_t first, int64_t rows) const {
    for (int64_t row = first, count = 0; row < first + rows; row += count) {
      count = std::min(first + rows - row, out_[2] - row % out_[2]);
      for (int64_t f = 0; f < filters_; ++f) {
        T* stored =
            data_[kOutput] + ((row / out_[2] * out_[1] + group * filters_ + f) * out_[2] + row % out_[2]) * out_[3];
        T* staged = &pixels(f, (row - first) * out_[3]);
        std::copy_n(wanted_ == kOutput ? staged : stored, count * out_[3], wanted_ == kOutput ? stored : staged);
      }
    }
  }

  // Copies the input into the patches, or adds the patches into its gradient.
  void move_patches(Matrix<T> patches, int64_t group, int64_t first, int64_t rows) const {
    const int64_t step = c_.stride[1];
    const int64_t width = out_[3];
    const int64_t sample_size = in_[1] * in_[2] * in_[3];
    for (int64_t tap = 0; tap < taps_; ++tap) {
      const int64_t down = tap / kernel_[3] % kernel_[2] * c_.dilation[0] - c_.padding[0];
      const int64_t across = tap % kernel_[3] * c_.dilation[1] - c_.padding[1];
      // The output columns whose tap falls inside the input.
      const int64_t begin = std::min(width, divide_up(std::max<int64_t>(0, -across), step));
      const int64_t end = std::clamp(divide_up(std::max<int64_t>(0, in_[3] - across), step), begin, width);
      T* plane = data_[kInput] + first / out_[2] * sample_size +
                 (group * kernel_[1] + tap / (kernel_[2] * kernel_[3])) * in_[2] * in_[3];
      T* line = &patches(tap, 0);
      const bool meets_padding = begin > 0 || end < width || down < 0 || (out_[2] - 1) * c_.stride[0] + down >= in_[2];
      if (wanted_ != kInput && meets_padding) std::fill_n(line, patches.columns, T{});
      for (int64_t r = 0, row = first % out_[2]; r < rows && begin < end; ++r, ++row, line += width) {
        if (row == out_[2]) {
          row = 0;
          plane += sample_size;
        }
        const int64_t y = row * c_.stride[0] + down;
        if (y < 0 || y >= in_[2]) continue;
        T* source = plane + (y * in_[3] + begin * step + across);
        if (wanted_ == kInput) {
          move_run<true>(source, step, line + begin, 1, end - begin);
        } else {
          move_run<false>(line + begin, 1, source, step, end - begin);
        }
      }
    }
  }

  const Convolution& c_;
  const Shape& in_;
  const Shape& kernel_;
  const Shape& out_;
  ConvolutionPart wanted_;
  std::array<T*, 3> data_;
  int64_t filters_;
  int64_t taps_;
  int64_t strip_rows_;
  Buffer<T> patches_;
  Buffer<T> pixels_;
  Buffer<T> partial_;
};

}  // namespace

Tensor convolve(const Convolution& convolution, ConvolutionPart wanted, std::array<Tensor, 3> parts) {
  const DType dtype = parts[wanted == kInput ? kWeight : kInput].dtype();
  const Shape& shape = convolution.shapes[wanted];
  for (const Shape& each : convolution.shapes) {
    if (element_count(each) == 0) return full(shape, 0, dtype);
  }
  // Each task takes whole samples, and sums its own gradient of the weight. Their number depends on the shapes alone.
  const Shape& out = convolution.shapes[kOutput];
  const int64_t most_tasks = std::clamp<int64_t>((1 << 22) / element_count(convolution.shapes[kWeight]), 1, 16);
  const int64_t samples = std::max(divide_up(out[0], most_tasks), divide_up(kStripPixels, out[2] * out[3]));
  const int64_t tasks = divide_up(out[0], samples);
  Tensor result = wanted == kOutput ? Tensor::uninitialized(shape, dtype)
                                    : full(wanted == kWeight ? concatenated({tasks}, shape) : shape, 0, dtype);
  visit_floating(dtype, [&](auto zero) {
    using T = decltype(zero);
    std::array<T*, 3> data{};
    for (const ConvolutionPart part : {kInput, kWeight, kOutput}) {
      if (part != wanted) parts[part] = packed(parts[part], dtype);
      data[part] = part == wanted ? result.write<T>() : const_cast<T*>(parts[part].read<T>());
    }
    parallel_each(tasks, 1, [&](int64_t task) {
      std::array<T*, 3> own = data;
      if (wanted == kWeight) own[kWeight] += task * element_count(shape);
      Convolver<T>(convolution, wanted, own).run(task * samples, std::min(out[0], (task + 1) * samples));
    });
  });
  return wanted == kWeight ? sum(result, {0}, dtype).with_layout(Layout::contiguous(shape)) : result;
}

}  // namespace qt::cpu
