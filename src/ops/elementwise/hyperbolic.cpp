// Hyperbolic and logistic functions. The gradients of tanh and sigmoid come from the input, since
// 1 - y has no digits left where y is near 1.
#include "api/op.h"
#include "cpu/map/vectorized.h"
#include "ops/elementwise/curves.h"

namespace qt::ops {
namespace {

// Each of these is the gradient times a derivative of tanh.
Tensor tanh_second(const Tensor& grad, const Tensor& x);

Tensor tanh_fourth(const Tensor& grad, const Tensor& x) { return tanh_second(grad * (4 - 12 * tanh_slope(x)), x); }

Tensor tanh_third(const Tensor& grad, const Tensor& x) {
  return curve_gradient(cpu::Curve::tanh_bend, grad, x, tanh_fourth);
}

Tensor tanh_second(const Tensor& grad, const Tensor& x) {
  return curve_gradient(cpu::Curve::tanh_slope, grad, x, tanh_third);
}

Tensor tanh_gradient(const Tensor& grad, const Tensor& x) {
  if (!has_curve_loops(x.dtype())) return grad * tanh_slope(x);
  return curve_gradient(cpu::Curve::tanh, grad, x, tanh_second);
}

}  // namespace

Tensor sigmoid_gradient(const Tensor& grad, const Tensor& x) {
  if (!has_curve_loops(x.dtype())) return grad * (sigmoid(x) * sigmoid(-x));
  return curve_gradient(cpu::Curve::sigmoid, grad, x, [](In grad, In x) { return tanh_second(grad, x / 2) / 8; });
}

Tensor sigmoid(const Tensor& input) {
  const Tensor values = vectorized_values(
      input, [](const auto& loops) { return loops.sigmoid; }, [](auto z) { return math::sigmoid(z); });
  return by_input("SigmoidBackward0", input, values, sigmoid_gradient);
}

Tensor tanh(const Tensor& input) {
  const Tensor values = vectorized_values(
      input, [](const auto& loops) { return loops.tanh; }, [](auto z) { return math::tanh(z); });
  return by_input("TanhBackward0", input, values, tanh_gradient);
}

namespace {

Tensor cosh(const Tensor& input);

Tensor sinh(const Tensor& input) {
  return by_input(
      "SinhBackward0", input, [](auto x) { return math::sinh(x); }, quad_kernels().sinh,
      [](In grad, In x) { return grad * cosh(x); });
}

Tensor cosh(const Tensor& input) {
  return by_input(
      "CoshBackward0", input, [](auto x) { return math::cosh(x); }, quad_kernels().cosh,
      [](In grad, In x) { return grad * sinh(x); });
}

Tensor asinh(const Tensor& input) {
  return by_input(
      "AsinhBackward0", input, [](auto x) { return math::asinh(x); }, quad_kernels().asinh,
      [](In grad, In x) { return is_complex(x.dtype()) ? grad * arcsine_slope(times_i(x)) : grad / hypot(x, 1); });
}

// Unlike adding 1, subtracting -1 leaves an imaginary zero its sign.
Tensor acosh(const Tensor& input) {
  return by_input(
      "AcoshBackward0", input, [](auto x) { return math::acosh(x); }, quad_kernels().acosh,
      [](In grad, In x) { return grad * rsqrt(x - 1) * rsqrt(x - -1); });
}

Tensor atanh(const Tensor& input) {
  return by_input(
      "AtanhBackward0", input, [](auto x) { return math::atanh(x); }, quad_kernels().atanh,
      [](In grad, In x) { return grad / ((1 - x) * (1 + x)); });
}

Tensor logit(const Tensor& input, const std::optional<Scalar>& eps) {
  if (eps) {
    const DType dtype = floating_dtype(input.dtype());
    return named("LogitBackward0",
                 cast(logit(clamp(cast(input, compute_dtype(dtype)), eps->value(), 1 - eps->value()), {}), dtype));
  }
  return by_input(
      "LogitBackward0", input, [](auto x) { return math::logit(x); },
      [](In grad, In x) {  // Adding zero turns -0 into 0.
        return grad / where(lt(x, 0) | gt(x, 1), Quad::nan(), x * (1 - x) + 0);
      });
}

const Family kHyperbolic{
    {"sinh(input)", sinh, kInPlace | kComplex},
    {"cosh(input)", cosh, kInPlace | kComplex},
    {"tanh(input)", tanh, kInPlace | kPerElement | kComplex},
    {"nn.functional.tanh(input)", SameAs{"tanh"}},
    {"asinh(input)", asinh, kInPlace | kComplex},
    {"acosh(input)", acosh, kInPlace | kComplex},
    {"atanh(input)", atanh, kInPlace | kComplex},
    {"sigmoid(input)", sigmoid, kInPlace | kPerElement | kComplex},
    {"nn.functional.sigmoid(input)", SameAs{"sigmoid"}},
    {"logit(input, eps = none)", logit, kInPlace},
    {"special.expit(input)", SameAs{"sigmoid"}},
    {"special.logit(input, eps = none)", SameAs{"logit"}},
};

}  // namespace

Tensor tanh_slope(const Tensor& input) {
  const auto on_reals = [](auto x) {
    const auto inverse = 1 / math::cosh(x);
    return inverse * inverse;
  };
  const ComplexForms on_complex([](auto z) { return math::pow(math::cosh(z), decltype(z)(-2)); });
  const Tensor values =
      is_complex(input.dtype()) ? on_complex(input) : cpu::map_floating(input.dtype(), on_reals, input);
  return by_input("TanhBackwardBackward0", input, values,
                  [](In grad, In x) { return grad * (-2 * tanh(x) * tanh_slope(x)); });
}

}  // namespace qt::ops
