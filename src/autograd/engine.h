// The backward pass.
#pragma once

#include "tensor/tensor.h"

namespace qt::autograd {

struct Pass {
  Tensors outputs;
  Tensors seeds;  // One for each output. An undefined one stands for 1, if the output has one element.
  bool retain_graph = false;
  bool create_graph = false;
};

// Adds gradients into the `grad` of the inputs, or, with none, of all leaves and retaining tensors.
void backward(const Pass& pass, const Tensors& inputs = {});

// Returns the gradients instead. That of an input on which no output depends is undefined.
Tensors gradients(const Pass& pass, const Tensors& inputs);

}  // namespace qt::autograd
