#include "api/op.h"
#include "ops/elementwise/unary.h"

namespace qt::ops {
namespace {

Tensor tan(const Tensor& input) {
  const Tensor values = elementary_values(
      input, [](auto x) { return math::tan(x); }, quad_kernels().tan);
  // Far from the real line the tangent is near i or -i, and 1 + y^2 has no digits left.
  if (is_complex(input.dtype()))
    return by_input("TanBackward0", input, values, [](In grad, In z) { return grad * tanh_slope(times_i(z)); });
  return by_result("TanBackward0", input, values, [](In grad, In y) { return grad * (1 + y * y); });
}

Tensor asin(const Tensor& input) {
  return by_input(
      "AsinBackward0", input, [](auto x) { return math::asin(x); }, quad_kernels().asin,
      [](In grad, In x) { return grad * arcsine_slope(x); });
}

Tensor acos(const Tensor& input) {
  return by_input(
      "AcosBackward0", input, [](auto x) { return math::acos(x); }, quad_kernels().acos,
      [](In grad, In x) { return grad * -arcsine_slope(x); });
}

Tensor atan(const Tensor& input) {
  return by_input(
      "AtanBackward0", input, [](auto x) { return math::atan(x); }, quad_kernels().atan,
      [](In grad, In x) {
        if (!is_complex(x.dtype())) return grad / (1 + x * x);
        const Tensor turned = times_i(x);
        return grad / (1 - turned) / (1 + turned);
      });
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

Tensor angle(const Tensor& input) {
  if (is_complex(input.dtype())) return named("AngleBackward0", atan2(imag(input), real(input)));
  const auto of_real = [](auto x) {
    using T = decltype(x);
    return x < 0 ? static_cast<T>(math::kPi) : math::isnan(x) ? x : T{};
  };
  return Record("AngleBackward0", cpu::map_floating(floating_dtype(input.dtype()), of_real, input)).constant_in(input);
}

Tensor polar(const Operand& radius, const Operand& turn) {
  const DType dtype = complex_dtype(result_type({radius, turn}));
  const Tensor result = visit_floating(real_dtype(dtype), [&](auto zero) {
    using T = decltype(zero);
    return cpu::map_as<T>(
        dtype, [](T r, T t) { return math::polar(r, t); }, radius, turn);
  });
  return Record("PolarBackward0", result)
      .wrt(
          radius, [](In grad, In t) { return real(grad) * cos(t) + imag(grad) * sin(t); }, turn)
      .wrt(
          turn, [](In grad, In z) { return imag(grad * conj(z)); }, result);
}

const Family kTrigonometric{
    {"sin(input)", sin, kInPlace | kPerElement | kComplex},
    {"cos(input)", cos, kInPlace | kPerElement | kComplex},
    {"tan(input)", tan, kInPlace | kComplex},
    {"asin(input)", asin, kInPlace | kComplex},
    {"acos(input)", acos, kInPlace | kComplex},
    {"atan(input)", atan, kInPlace | kComplex},
    {"atan2(input, other)", atan2, kInPlace},
    {"angle(input)", angle, kComplex},
    {"polar(abs, angle)", polar, kFunction},
};

}  // namespace

// A root of each factor puts the branch cuts where those of asin() are. Subtractions leave an imaginary zero its sign.
Tensor arcsine_slope(const Tensor& input) {
  if (!is_complex(input.dtype())) return rsqrt((1 - input) * (1 + input));
  return rsqrt(-(input - 1)) * rsqrt(input - -1);
}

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
