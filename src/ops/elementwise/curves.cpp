#include "ops/elementwise/curves.h"

namespace qt::ops {
namespace {

const cpu::CurveLoops& loops_of(cpu::Curve curve, const Tensor& x) {
  const cpu::ActivationKernels& kernels = cpu::activation_kernels();
  return (x.dtype() == DType::float64 ? kernels.doubles : kernels.floats)[static_cast<size_t>(curve)];
}

Tensor run_curve_loop(cpu::CurveLoop loop, cpu::MapInputs operands) {
  const DType dtype = operands.begin()->get().dtype();
  const auto run = [loop](void* out, const void* const* in, int64_t count) { loop(out, in, count); };
  return cpu::run_map(dtype, operands, {compute_dtype(dtype), compute_dtype(dtype), run});
}

}  // namespace

Tensor curve_values(cpu::Curve curve, cpu::MapInputs operands) {
  return run_curve_loop(loops_of(curve, *operands.begin()).value, operands);
}

Tensor curve_gradient_values(cpu::Curve curve, cpu::MapInputs operands) {
  return run_curve_loop(loops_of(curve, *operands.begin()).gradient, operands);
}

Tensor curve_gradient(cpu::Curve curve, const Tensor& grad, const Tensor& x, UnaryRule next) {
  const auto by_grad = [=](In outer, In x) { return curve_gradient(curve, outer, x, next); };
  const auto by_x = [=](In outer, In grad, In x) {
    const cpu::CurveLoop loop = loops_of(curve, outer).second_gradient;
    if (loop == nullptr || autograd::is_recorded({outer, grad, x})) return next(outer * grad, x);
    return run_curve_loop(loop, {outer, grad, x});
  };
  return Record("CurveBackwardBackward0", curve_gradient_values(curve, {grad, x}))
      .wrt(grad, by_grad, x)
      .wrt(x, by_x, grad, x);
}

Tensor along_curve(std::string_view name, const Tensor& input, cpu::Curve curve, Formula value, Formula slope) {
  require_floating(input.dtype());
  const auto rule = [curve, slope](In grad, In x) {
    if (!has_curve_loops(x.dtype()) || autograd::is_recorded({grad, x})) return grad * slope(widened(x));
    return curve_gradient_values(curve, {grad, x});
  };
  return Record(name, has_curve_loops(input.dtype()) ? curve_values(curve, {input}) : value(input.alias()))
      .wrt(input, rule, input);
}

}  // namespace qt::ops
