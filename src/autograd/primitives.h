// The differentiable ops that the engine itself needs.
#pragma once

#include "tensor/tensor.h"

namespace qt::autograd {

// The sum may be computed into `out`, if that is defined.
Tensor plus(const Operand& a, const Operand& b, const Tensor& out = {});
// Adds in place, with no history.
void add_into(const Tensor& total, const Tensor& term);
// The input itself, if it has this dtype and is no literal.
Tensor cast(const Tensor& input, DType dtype);
// The tensor itself if it is on the device, or else a copy that is.
Tensor moved(const Tensor& input, Device device);
// A contiguous copy.
Tensor clone(const Tensor& input);
Tensor broadcast_to(const Tensor& input, const Shape& shape);
// Undoes broadcasting by summing. The input itself, if it has this shape.
Tensor sum_to(const Tensor& input, const Shape& shape);

}  // namespace qt::autograd
