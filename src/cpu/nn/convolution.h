// Convolution along any number of dims.
#pragma once

#include <array>

#include "tensor/tensor.h"

namespace qt::cpu {

// The sum of output * weight * input over all that meet is linear in each of the three. Its derivative in the output
// is the convolution, and those in the input and the weight are the convolution's gradients.
enum ConvolutionPart { kInput, kWeight, kOutput };

struct Convolution {
  std::array<Shape, 3> shapes;  // [N, C, ...], [O, C / groups, ...] and [N, O, ...].
  Shape stride;
  Shape padding;  // Before the first element of each dim. That after the last follows from the output's size.
  Shape dilation;
  int64_t groups;
};

// The derivative in one part, from the other two, which are float32, float64 or float128 alike. A bias has a value to
// add to each channel of the input or the output, whichever is wanted.
Tensor convolve(const Convolution& convolution, ConvolutionPart wanted, std::array<Tensor, 3> parts,
                const Tensor& bias = {});

}  // namespace qt::cpu
