// Activation functions. The composite ones compute 16-bit floats in float32, and round once.
#include "cpu/map/map.h"
#include "cpu/map/search.h"
#include "number/math.h"
#include "ops/nn/nn.h"

namespace qt::ops {
namespace {

// The gradient where y is positive, and zero elsewhere.
Tensor gated(const Tensor& grad, const Tensor& y) {
  const auto gate = [](auto g, auto value) { return value <= 0 ? decltype(g){} : g; };
  return Record("ThresholdBackwardBackward0", cpu::map_floating(grad.dtype(), gate, grad, y)).wrt(grad, gated, y);
}

Tensor relu(const Tensor& input) {
  const Tensor y = cpu::map(
      input.dtype(), [](auto x) { return x < 0 ? decltype(x){} : x; }, input);
  return Record("ReluBackward0", y).wrt(input, gated, y);
}

template <class F>
Tensor activation(std::string_view name, const Tensor& input, bool inplace, const F& f) {
  require_floating(input.dtype());
  return maybe_in_place(input, inplace, [&](In x) { return named(name, cast(f(widened(x)), x.dtype())); });
}

Tensor leaky_relu(const Tensor& input, const Scalar& slope, bool inplace) {
  return activation("LeakyReluBackward0", input, inplace,
                    [&](In x) { return where(gt(x, 0), x, weighted_term(slope, x)); });
}

Tensor elu(const Tensor& input, const Scalar& alpha, bool inplace) {
  return activation("EluBackward0", input, inplace, [&](In x) {
    const Tensor positive = gt(x, 0);
    return where(positive, x, expm1(where(positive, 0, x)) * alpha);
  });
}

// x * gate(x), for a gate that rises from 0 to 1. Past the limit it is one of those in every dtype, and neither the
// product nor its gradient may meet an infinity.
template <class F>
Tensor self_gated(const Tensor& x, const F& gate) {
  constexpr int limit = 20000;
  if (!cpu::any_floating(x, [](auto value) { return math::abs(value) > limit; })) return x * gate(x);
  const Tensor open = gt(x, limit);
  const Tensor inside = clamp(x, Operand(-limit), Operand(limit));
  return where(open, x, inside * gate(inside));
}

// Neither form cancels for a negative x, as 1 + erf and 1 + tanh do.
Tensor gelu(const Tensor& input, const Argument& approximate) {
  const auto form = approximate.as<std::string>();
  if (form != "none" && form != "tanh") approximate.reject(R"("none" or "tanh")");
  return activation("GeluBackward0", input, false, [&](In x) {
    return self_gated(x, [&](In z) {
      if (form == "none") return erfc(z * -math::sqrt(Quad(0.5))) / 2;
      return sigmoid((z + z * z * z * (Quad(44715) / 1000000)) * math::sqrt(8 / math::kPi));
    });
  });
}

Tensor silu(const Tensor& input, bool inplace) {
  return activation("SiluBackward0", input, inplace, [](In x) { return self_gated(x, sigmoid); });
}

// PyTorch's default threshold would leave quad with 10 digits.
Tensor softplus(const Tensor& input, const Scalar& beta, const std::optional<Scalar>& threshold) {
  return activation("SoftplusBackward0", input, false, [&](In x) {
    const Tensor scaled = x * beta;
    return where(gt(scaled, threshold.value_or(x.dtype() == DType::float128 ? 80 : 20)), x,
                 logaddexp(scaled, 0) / beta);
  });
}

const Family kActivations{
    {"relu(input)", relu, kInPlace | kPerElement},
    {"nn.functional.relu(input, inplace = false)",
     +[](In input, bool inplace) { return maybe_in_place(input, inplace, relu); }, kPerElement},
    {"nn.functional.leaky_relu(input, negative_slope = 0.01, inplace = false)", leaky_relu, kPerElement},
    {"nn.functional.elu(input, alpha = 1.0, inplace = false)", elu, kPerElement},
    {"nn.functional.gelu(input, approximate = 'none')", gelu, kPerElement},
    {"nn.functional.silu(input, inplace = false)", silu, kPerElement},
    {"nn.functional.softplus(input, beta = 1.0, threshold = none)", softplus, kPerElement},
};

}  // namespace
}  // namespace qt::ops
