// Functions of one real tensor that take one pass over float and double for the value, and one for the gradient.
#pragma once

#include "cpu/simd/activation_kernels.h"
#include "ops/elementwise/unary.h"

namespace qt::ops {

inline bool has_curve_loops(DType dtype) { return is_floating(dtype) && dtype != DType::float128; }

// One of a curve's loops on such a dtype, with no history. The operands broadcast, and the first gives the dtype.
Tensor curve_values(cpu::Curve curve, cpu::MapInputs operands);
Tensor curve_gradient_values(cpu::Curve curve, cpu::MapInputs operands);

// grad * f'(x) in one pass, even if it is to be differentiated again. `next` gives grad * f''(x).
Tensor curve_gradient(cpu::Curve curve, const Tensor& grad, const Tensor& x, UnaryRule next);

// grad * sigmoid'(x), which is in hyperbolic.cpp, and log(1 + exp(x)), which is in exponential.cpp.
Tensor sigmoid_gradient(const Tensor& grad, const Tensor& x);
Tensor log1p_exp(const Tensor& x);

using Formula = Tensor (*)(const Tensor& x);

// The formulas are in ordinary ops. They serve float128, and the slope also serves a gradient that is to be
// differentiated again.
Tensor along_curve(std::string_view name, const Tensor& input, cpu::Curve curve, Formula value, Formula slope);

}  // namespace qt::ops
