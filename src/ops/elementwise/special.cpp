// The error and gamma functions.
#include "api/op.h"
#include "ops/elementwise/unary.h"

namespace qt::ops {
namespace {

Quad erf_slope_at_zero() { return 2 / math::sqrt(math::kPi); }

Tensor erf(const Tensor& input) {
  return by_input(
      "ErfBackward0", input, [](auto x) { return math::erf(x); },
      [](In grad, In x) { return grad * exp(-(x * x)) * erf_slope_at_zero(); });
}

Tensor erfinv(const Tensor& input) {
  return by_result(
      "ErfinvBackward0", input, [](auto x) { return math::erfinv(x); },
      [](In grad, In y) { return grad * exp(y * y) / erf_slope_at_zero(); });
}

Tensor polygamma(int order, const Tensor& input) {
  const Tensor result = cpu::map_floating(
      floating_dtype(input.dtype()), [order](auto x) { return math::polygamma(order, x); }, input);
  return Record(order == 0 ? "DigammaBackward0" : "PolygammaBackward0", result)
      .wrt(
          input, [order](In grad, In x) { return grad * polygamma(order + 1, x); }, input);
}

Tensor lgamma(const Tensor& input) {
  return by_input(
      "LgammaBackward0", input, [](auto x) { return math::lgamma(x); },
      [](In grad, In x) { return grad * polygamma(0, x); });
}

// For R's gamma(), which PyTorch lacks.
Tensor gamma(const Tensor& input) {
  return by_input(
      "GammaBackward", input, [](auto x) { return math::tgamma(x); },
      [](In grad, In x) { return grad * gamma(x) * polygamma(0, x); });
}

const Family kSpecial{
    {"erf(input)", erf, kInPlace},
    {"erfc(input)", erfc, kInPlace},
    {"erfinv(input)", erfinv, kInPlace},
    {"lgamma(input)", lgamma, kInPlace},
    {"gamma(x)", gamma, kInternal},
    {"digamma(input)", +[](In input) { return polygamma(0, input); }, kInPlace},
    {"trigamma(x)", +[](In input) { return polygamma(1, input); }, kInternal},
};

}  // namespace

Tensor erfc(const Tensor& input) {
  return by_input(
      "ErfcBackward0", input, [](auto x) { return math::erfc(x); },
      [](In grad, In x) { return grad * exp(-(x * x)) * -erf_slope_at_zero(); });
}

}  // namespace qt::ops
