// Functions of one real tensor that take one pass over float and double for the value, and one for the gradient.
#pragma once

#include "cpu/simd/activation_kernels.h"
#include "ops/ops.h"

namespace qt::ops {

using Formula = Tensor (*)(const Tensor& x);

// The formulas are in ordinary ops. They serve float128, and the slope also serves a gradient that is to be
// differentiated again.
Tensor along_curve(std::string_view name, const Tensor& input, cpu::Curve curve, Formula value, Formula slope);

}  // namespace qt::ops
