#include "cpu/nn/normalization.h"

#include <atomic>
#include <cmath>

#include "cpu/map/copy.h"
#include "cpu/reduce/reduce.h"
#include "cpu/simd/normalization_kernels.h"
#include "number/bits.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

EqualRuns runs_of(const Normalization& how, int64_t channels) {
  return {how.runs, channels * how.length, how.sets() * how.channels * how.length};
}

Tensor parameter_or(const Tensor& given, int value, const Normalization& how, DType dtype) {
  return given.defined() ? packed(given, dtype) : full({how.weights()}, value, dtype);
}

template <class T>
std::optional<Normalized> normalized_by(const NormalizationKernel<T>& kernel, const Normalization& how,
                                        const std::array<Tensor, 3>& operands, double eps) {
  constexpr int most_passes = 4;
  const auto blank = [](const Shape& shape) { return Tensor::uninitialized(shape, dtype_of<T>()); };
  const Normalized result{blank(operands[0].shape()), blank({how.samples, how.groups}),
                          blank({how.samples, how.groups}), blank({how.sets(), sizeof(Standardizer<T>) / sizeof(T)})};
  const T* x = operands[0].read<T>();
  const T* weight = operands[1].read<T>();
  const T* bias = operands[2].read<T>();
  T* y = result.values.write<T>();
  T* means = result.mean.write<T>();
  T* variances = result.variance.write<T>();
  auto* standardizers = result.standardizers.write<Standardizer<T>>();
  const double share = 1 / static_cast<double>(how.count());
  std::atomic<bool> in_range{true};
  parallel_each(how.sets(), grain_for(how.count() / 2 + 16), [&](int64_t set) {
    const int64_t start = set * how.channels * how.length;
    T centre = 0;
    double residual = 0;
    double variance = 0;
    // About a centre that is within one deviation of the mean, the variance loses at most one bit.
    int passes = 0;
    do {
      centre = static_cast<T>(centre + residual);
      const auto [sum, squares] = kernel.moments(runs_of(how, how.channels), x + start, centre);
      residual = sum * share;
      variance = squares * share - residual * residual;
    } while (residual * residual > variance && ++passes < most_passes);
    if (passes == most_passes || variance + eps < 0 || !std::isnormal(static_cast<T>(variance + eps))) in_range = false;
    const Standardizer<T> by{centre, static_cast<T>(residual), static_cast<T>(1 / std::sqrt(variance + eps))};
    standardizers[set] = by;
    means[set] = static_cast<T>(centre + residual);
    variances[set] = static_cast<T>(variance);
    const int64_t first = how.groups == 1 ? 0 : set % how.groups * how.channels;
    for (int64_t c = 0, at = start; c < how.channels; ++c, at += how.length)
      kernel.apply[how.weighs_elements](runs_of(how, 1), x + at, by, weight + first + c, bias + first + c, y + at);
  });
  return in_range ? std::optional(result) : std::nullopt;
}

template <class T>
std::array<Tensor, 3> gradients_by(const NormalizationKernel<T>& kernel, const Normalization& how,
                                   const std::array<Tensor, 3>& operands, const Tensor& saved, bool of_input) {
  // The parameters' gradients are summed in T over a block of samples, and then over the blocks in a longer type.
  constexpr int64_t longest_block = 32;
  const int64_t block = std::clamp<int64_t>(how.samples / 8, 1, longest_block);
  const int64_t blocks = divide_up(how.samples, block);
  const Tensor partial = full({blocks, 2, how.weights()}, 0, dtype_of<T>());
  const Tensor result = of_input ? Tensor::uninitialized(operands[0].shape(), dtype_of<T>()) : Tensor();
  const T* x = operands[0].read<T>();
  const T* weight = operands[1].read<T>();
  const T* grad = operands[2].read<T>();
  const auto* standardizers = saved.read<Standardizer<T>>();
  T* partials = partial.write<T>();
  T* x_grad = of_input ? result.write<T>() : nullptr;
  const EqualRuns runs = runs_of(how, 1);
  const double share = 1 / static_cast<double>(how.count());
  parallel_each(blocks * how.groups, grain_for(block * (how.count() / 2 + 16)), [&](int64_t task) {
    const int64_t group = task % how.groups;
    const int64_t first = task / how.groups * block;
    const T* factors = weight + group * how.channels;
    T* sums = partials + task / how.groups * 2 * how.weights() + group * how.channels;
    for (int64_t sample = first; sample < std::min(how.samples, first + block); ++sample) {
      const int64_t set = sample * how.groups + group;
      const int64_t start = set * how.channels * how.length;
      const Standardizer<T> by = standardizers[set];
      std::array<double, 2> totals{};
      for (int64_t c = 0, at = start; c < how.channels; ++c, at += how.length) {
        const auto [sum, along] = kernel.project[how.weighs_elements](runs, x + at, by, factors + c, grad + at,
                                                                      sums + c, sums + how.weights() + c);
        totals = {totals[0] + sum, totals[1] + along};
      }
      const std::array<T, 2> means{static_cast<T>(totals[0] * share), static_cast<T>(totals[1] * share)};
      for (int64_t c = 0, at = start; of_input && c < how.channels; ++c, at += how.length)
        kernel.remainder[how.weighs_elements](runs, x + at, by, factors + c, grad + at, means, x_grad + at);
    }
  });
  const auto total = [&](int64_t which) {
    return sum(partial.with_layout(partial.layout().selected(1, which)), {0}, dtype_of<T>());
  };
  return {result, total(0), total(1)};
}

template <class T>
Tensor rescaled_by(const NormalizationKernel<T>& kernel, const std::array<Tensor, 4>& operands) {
  const Shape& shape = operands[0].shape();
  const int64_t area = element_count({shape.begin() + 2, shape.end()});
  Tensor result = Tensor::uninitialized(shape, dtype_of<T>());
  const T* x = operands[0].read<T>();
  const T* means = operands[1].read<T>();
  const T* scales = operands[2].read<T>();
  const T* bias = operands[3].read<T>();
  T* y = result.write<T>();
  parallel_each(shape[0] * shape[1], grain_for(area / 4 + 8), [&](int64_t plane) {
    const int64_t c = plane % shape[1];
    kernel.apply[0]({1, area, 0}, x + plane * area, {means[c], 0, 1}, scales + c, bias + c, y + plane * area);
  });
  return result;
}

}  // namespace

std::optional<Normalized> normalized(const Normalization& how, const Tensor& input, const Tensor& weight,
                                     const Tensor& bias, double eps) {
  const DType dtype = input.dtype();
  const std::array operands{packed(input, dtype), parameter_or(weight, 1, how, dtype),
                            parameter_or(bias, 0, how, dtype)};
  return dtype == DType::float32 ? normalized_by(normalization_kernels().floats, how, operands, eps)
                                 : normalized_by(normalization_kernels().doubles, how, operands, eps);
}

std::array<Tensor, 3> normalization_gradients(const Normalization& how, const Tensor& input, const Tensor& weight,
                                              const Tensor& standardizers, const Tensor& grad, bool of_input) {
  const DType dtype = input.dtype();
  const std::array operands{packed(input, dtype), parameter_or(weight, 1, how, dtype), packed(grad, dtype)};
  return dtype == DType::float32
             ? gradients_by(normalization_kernels().floats, how, operands, standardizers, of_input)
             : gradients_by(normalization_kernels().doubles, how, operands, standardizers, of_input);
}

Tensor rescaled_channels(const Tensor& input, const Tensor& mean, const Tensor& scale, const Tensor& bias) {
  const DType dtype = input.dtype();
  const std::array operands{packed(input, dtype), packed(mean, dtype), packed(scale, dtype), packed(bias, dtype)};
  return dtype == DType::float32 ? rescaled_by(normalization_kernels().floats, operands)
                                 : rescaled_by(normalization_kernels().doubles, operands);
}

}  // namespace qt::cpu
