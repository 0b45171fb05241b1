// Layer, group, instance and batch normalization of float32 and float64, in few passes.
#pragma once

#include <array>
#include <optional>

#include "tensor/tensor.h"

namespace qt::cpu {

// The input is seen as [runs, samples, groups, channels, length]. Each group of each sample is standardized over the
// other three dims. The weight and bias are [groups, channels], or else [length], with one run, group and channel.
struct Normalization {
  int64_t runs;
  int64_t samples;
  int64_t groups;
  int64_t channels;
  int64_t length;
  bool weighs_elements;

  int64_t sets() const { return samples * groups; }
  int64_t count() const { return runs * channels * length; }
  int64_t weights() const { return weighs_elements ? length : groups * channels; }
};

struct Normalized {
  Tensor values;
  Tensor mean;  // These two are [samples, groups].
  Tensor variance;
  Tensor standardizers;  // For the gradients.
};

// The input has elements. An undefined weight is 1, and an undefined bias 0. There is no result if a variance is not
// finite, or with `eps` too small to have all its digits.
std::optional<Normalized> normalized(const Normalization& how, const Tensor& input, const Tensor& weight,
                                     const Tensor& bias, double eps);

// The gradients of the input, if that is wanted, and of the weight and bias as one row each.
std::array<Tensor, 3> normalization_gradients(const Normalization& how, const Tensor& input, const Tensor& weight,
                                              const Tensor& standardizers, const Tensor& grad, bool of_input);

// (input - mean) * scale + bias, where the last three have a value for each of the input's channels, its dim 1.
Tensor rescaled_channels(const Tensor& input, const Tensor& mean, const Tensor& scale, const Tensor& bias);

}  // namespace qt::cpu
