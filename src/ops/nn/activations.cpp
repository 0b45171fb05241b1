// Activation functions. The composite ones compute 16-bit floats in float32, and round once.
#include "cpu/map/map.h"
#include "cpu/map/search.h"
#include "number/decimal.h"
#include "number/math.h"
#include "ops/elementwise/curves.h"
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

Tensor prelu(const Operand& input, const Operand& weight) {
  const DType dtype = layer_dtype({input, weight});
  const Tensor x = computed(input, dtype);
  const Tensor slopes = weight.numel() == 1 && weight.rank() <= 1 ? reshape(weight, {})
                        : x.rank() < 2                            ? per_channel(weight, 1, 0, "weight")
                                       : per_channel(weight, x.size(1), x.rank() - 2, "weight");
  const Tensor positive = gt(x, 0);
  const Tensor below = weighted_term(computed(slopes, dtype), where(positive, 0, x));
  return named("PreluKernelBackward0", cast(where(positive, x, below), dtype));
}

Tensor scaled_elu(const Tensor& input, const Scalar& scale_above, const Scalar& scale_below, bool inplace) {
  return activation("EluBackward0", input, inplace, [&](In x) {
    const Tensor positive = gt(x, 0);
    return where(positive, scale_above.value() == 1 ? x : x * scale_above, expm1(where(positive, 0, x)) * scale_below);
  });
}

Tensor elu(const Tensor& input, const Scalar& alpha, bool inplace) { return scaled_elu(input, 1, alpha, inplace); }

// These are the scales at which a standard normal input gives a mean of 0 and a variance of 1 (Klambauer and others,
// 2017).
Tensor selu(const Tensor& input, bool inplace) {
  static const Quad above = parse_number("1.05070098735548049341933498529460635195898").value();
  static const Quad below = parse_number("1.75809934084737685994021752081227957732351").value();
  return scaled_elu(input, above, below, inplace);
}

// The gradient where x is strictly between the bounds, and zero elsewhere.
Tensor gated_between(const Tensor& grad, const Tensor& x, const Tensor& low, const Tensor& high) {
  const auto gate = [](auto g, auto value, auto from, auto to) {
    const auto kept = value <= from ? decltype(g){} : g;
    return value >= to ? decltype(g){} : kept;
  };
  return Record("HardtanhBackwardBackward0", cpu::map_floating(grad.dtype(), gate, grad, x, low, high))
      .wrt(grad, gated_between, x, low, high);
}

Tensor hardtanh(const Tensor& input, const Scalar& min_val, const Scalar& max_val, bool inplace) {
  if (!(min_val.value() <= max_val.value()))
    fail(Fault::argument, "`min_val` cannot be more than `max_val`, and they are ", min_val, " and ", max_val, ".");
  const Operand low(factor_for(input.dtype(), min_val, "min_val"));
  const Operand high(factor_for(input.dtype(), max_val, "max_val"));
  const auto limit = [](auto value, auto from, auto to) {
    const auto raised = value < from ? from : value;
    return raised > to ? to : raised;
  };
  return maybe_in_place(input, inplace, [&](In x) -> Tensor {
    return Record("HardtanhBackward0", cpu::map(x.dtype(), limit, x, low, high)).wrt(x, gated_between, x, low, high);
  });
}

// A line from 0 at -3 to 1 at 3, and flat outside.
constexpr auto kRamp = [](auto x) {
  const auto share = (x + 3) / 6;
  const auto raised = share < 0 ? decltype(x){} : share;
  return raised > 1 ? decltype(x){1} : raised;
};

Tensor ramp_gradient(const Tensor& grad, const Tensor& x) {
  return gated_between(grad / 6, x, Operand(-3), Operand(3));
}

Tensor hardsigmoid(const Tensor& input, bool inplace) {
  return activation("HardsigmoidBackward0", input, inplace, [](In x) -> Tensor {
    return Record("", cpu::map_floating(x.dtype(), kRamp, x)).wrt(x, ramp_gradient, x);
  });
}

Tensor hardswish_gradient(const Tensor& grad, const Tensor& x) {
  const auto product = [](auto g, auto value) {
    const auto inside = g * ((value + 1.5F) / 3);
    const auto kept = value <= -3 ? decltype(g){} : inside;
    return value >= 3 ? g : kept;
  };
  return Record("HardswishBackwardBackward0", cpu::map_floating(grad.dtype(), product, grad, x))
      .wrt(grad, hardswish_gradient, x)
      .wrt(
          x, [](In outer, In grad, In x) { return ramp_gradient(outer * grad * 2, x); }, grad, x);
}

Tensor hardswish(const Tensor& input, bool inplace) {
  const auto product = [](auto x) { return (x < -3 ? decltype(x){-3} : x) * kRamp(x); };
  return activation("HardswishBackward0", input, inplace, [&](In x) -> Tensor {
    return Record("", cpu::map_floating(x.dtype(), product, x)).wrt(x, hardswish_gradient, x);
  });
}

// Past this size, a gate that rises from 0 to 1 is one of those in every dtype.
constexpr int kGateLimit = 20000;

Tensor within_gate(const Tensor& x) { return clamp(x, Operand(-kGateLimit), Operand(kGateLimit)); }

// x * gate(x). Neither the product nor its gradient may meet an infinity.
template <class F>
Tensor self_gated(const Tensor& x, const F& gate) {
  if (!cpu::any_floating(x, [](auto value) { return math::abs(value) > kGateLimit; })) return x * gate(x);
  const Tensor inside = within_gate(x);
  return where(gt(x, kGateLimit), x, inside * gate(inside));
}

// Neither of gelu's gates cancels for a negative x, as 1 + erf and 1 + tanh do.
Tensor normal_gate(const Tensor& x) { return erfc(x * -math::sqrt(Quad(0.5))) / 2; }

Quad cubic_share() { return Quad(44715) / 1000000; }
Tensor cubic_logit(const Tensor& x) { return (x + x * x * x * cubic_share()) * math::sqrt(8 / math::kPi); }
Tensor cubic_gate(const Tensor& x) { return sigmoid(cubic_logit(x)); }

Tensor gelu_slope(const Tensor& input) {
  const Tensor x = within_gate(input);
  return normal_gate(x) + x * exp(x * x / -2) / math::sqrt(2 * math::kPi);
}

Tensor gelu_tanh_slope(const Tensor& input) {
  const Tensor x = within_gate(input);
  const Tensor logit = cubic_logit(x);
  const Tensor rise = (1 + x * x * (3 * cubic_share())) * math::sqrt(8 / math::kPi);
  return sigmoid(logit) * (1 + x * rise * sigmoid(-logit));
}

Tensor gelu(const Tensor& input, const Argument& approximate) {
  const auto form = approximate.as<std::string>();
  if (form == "none")
    return along_curve(
        "GeluBackward0", input, cpu::Curve::gelu, [](In x) { return self_gated(x, normal_gate); }, gelu_slope);
  if (form != "tanh") approximate.reject(R"("none" or "tanh")");
  return along_curve(
      "GeluBackward0", input, cpu::Curve::gelu_tanh, [](In x) { return self_gated(x, cubic_gate); }, gelu_tanh_slope);
}

Tensor silu_slope(const Tensor& input) {
  const Tensor x = within_gate(input);
  return sigmoid(x) * (1 + x * sigmoid(-x));
}

Tensor silu(const Tensor& input, bool inplace) {
  const Formula value = [](In x) { return self_gated(x, sigmoid); };
  return maybe_in_place(input, inplace,
                        [&](In x) { return along_curve("SiluBackward0", x, cpu::Curve::silu, value, silu_slope); });
}

Tensor mish(const Tensor& input, bool inplace) {
  return activation("MishBackward0", input, inplace,
                    [](In x) { return self_gated(x, [](In z) { return tanh(log1p_exp(z)); }); });
}

Tensor logsigmoid(const Tensor& input) {
  return activation("LogSigmoidBackward0", input, false, [](In x) { return -log1p_exp(-x); });
}

Tensor glu(const Tensor& input, int64_t dim) {
  require_dims(input, 1);
  dim = wrap_dim(dim, input.rank());
  const int64_t half = input.size(dim) / 2;
  if (input.size(dim) != 2 * half)
    fail(Fault::shape, "cannot halve dim ", dim, " of the shape ", input.shape(), ": its size is odd.");
  return activation("GluBackward0", input, false,
                    [&](In x) { return slice(x, dim, 0, half) * sigmoid(slice(x, dim, half, half)); });
}

// PyTorch's default threshold would leave quad with 10 digits.
Tensor softplus(const Tensor& input, const Scalar& beta, const std::optional<Scalar>& threshold) {
  return activation("SoftplusBackward0", input, false, [&](In x) {
    const Tensor scaled = beta.value() == 1 ? x : x * beta;
    Tensor curve = beta.value() == 1 ? log1p_exp(x) : log1p_exp(scaled) / beta;
    const Scalar limit = threshold.value_or(x.dtype() == DType::float128 ? 80 : 20);
    // Past 20, the curve and the line are the same in float32.
    if (x.dtype() == DType::float32 && beta.value() == 1 && limit.value() >= 20) return curve;
    const Tensor is_linear = gt(scaled, limit);
    return any_true(is_linear) ? where(is_linear, x, curve) : curve;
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
    {"nn.functional.mish(input, inplace = false)", mish, kPerElement},
    {"nn.functional.logsigmoid(input)", logsigmoid, kPerElement},
    {"nn.functional.glu(input, dim = -1)", glu},
    {"prelu(input, weight)", prelu, kAutocastNarrow},
    {"nn.functional.prelu(input, weight)", SameAs{"prelu"}},
    {"selu(input)", +[](In input) { return selu(input, false); }, kInPlace | kPerElement},
    {"nn.functional.selu(input, inplace = false)", selu, kPerElement},
    {"nn.functional.selu_(input)", +[](In input) { return selu(input, true); }},
    {"nn.functional.hardtanh(input, min_val = -1.0, max_val = 1.0, inplace = false)", hardtanh, kPerElement},
    {"nn.functional.hardtanh_(input, min_val = -1.0, max_val = 1.0)",
     +[](In input, const Scalar& low, const Scalar& high) { return hardtanh(input, low, high, true); }},
    {"nn.functional.relu6(input, inplace = false)",
     +[](In input, bool inplace) { return hardtanh(input, 0, 6, inplace); }, kPerElement},
    {"nn.functional.hardsigmoid(input, inplace = false)", hardsigmoid, kPerElement},
    {"nn.functional.hardswish(input, inplace = false)", hardswish, kPerElement},
};

}  // namespace
}  // namespace qt::ops
