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
// The parts of a complex tensor along a new last dim, and the way back, which needs a layout that holds_pairs().
Tensor view_as_real(const Tensor& input);
Tensor view_as_complex(const Tensor& input);
// The same for any layout, by way of a copy where it needs one.
Tensor paired(const Tensor& input);
// Views of one part. A real tensor is its own real part, and its imaginary part is new zeros.
Tensor real(const Tensor& input);
Tensor imag(const Tensor& input);
// Undoes broadcasting by summing. The input itself, if it has this shape.
Tensor sum_to(const Tensor& input, const Shape& shape);

}  // namespace qt::autograd
