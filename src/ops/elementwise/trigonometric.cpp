#include "api/op.h"
#include "ops/elementwise/unary.h"

namespace qt::ops {
namespace {

Tensor tan(const Tensor& input) {
  return by_result(
      "TanBackward0", input, [](auto x) { return math::tan(x); }, quad_kernels().tan,
      [](In grad, In y) { return grad * (1 + y * y); });
}

Tensor asin(const Tensor& input) {
  return by_input(
      "AsinBackward0", input, [](auto x) { return math::asin(x); }, quad_kernels().asin,
      [](In grad, In x) { return grad * rsqrt((1 - x) * (1 + x)); });
}

Tensor acos(const Tensor& input) {
  return by_input(
      "AcosBackward0", input, [](auto x) { return math::acos(x); }, quad_kernels().acos,
      [](In grad, In x) { return grad * -rsqrt((1 - x) * (1 + x)); });
}

Tensor atan(const Tensor& input) {
  return by_input(
      "AtanBackward0", input, [](auto x) { return math::atan(x); }, quad_kernels().atan,
      [](In grad, In x) { return grad / (1 + x * x); });
}

Tensor atan2(const Operand& rise, const Operand& run) {
  const Tensor angle = cpu::map_elementary(
      floating_dtype(result_type({rise, run})), [](auto y, auto x) { return math::atan2(y, x); }, quad_kernels().atan2,
      rise, run);
  // As in PyTorch, the gradient at the origin is zero.
  const auto over_squared_radius = [](In leg, In other) {
    const Tensor radius = hypot(where(eq(leg, 0) & eq(other, 0), 1, leg), other);
    return where(isinf(leg), 0, leg) / radius / radius;
  };
  return Record("Atan2Backward0", angle)
      .wrt(
          rise, [=](In grad, In y, In x) { return grad * over_squared_radius(x, y); }, rise, run)
      .wrt(
          run, [=](In grad, In y, In x) { return grad * -over_squared_radius(y, x); }, rise, run);
}

const Family kTrigonometric{
    {"sin(input)", sin, kInPlace | kPerElement},
    {"cos(input)", cos, kInPlace | kPerElement},
    {"tan(input)", tan, kInPlace},
    {"asin(input)", asin, kInPlace},
    {"acos(input)", acos, kInPlace},
    {"atan(input)", atan, kInPlace},
    {"atan2(input, other)", atan2, kInPlace},
};

}  // namespace

Tensor sin(const Tensor& input) {
  return by_input(
      "SinBackward0", input, [](auto x) { return math::sin(x); }, quad_kernels().sin,
      [](In grad, In x) { return grad * cos(x); });
}

Tensor cos(const Tensor& input) {
  return by_input(
      "CosBackward0", input, [](auto x) { return math::cos(x); }, quad_kernels().cos,
      [](In grad, In x) { return grad * -sin(x); });
}

}  // namespace qt::ops
