// Roots, exponentials and logarithms.
#include "ops/registry.h"
#include "ops/unary.h"

namespace qt::ops {

Tensor sqrt(const Tensor& input) {
  return by_result(
      "SqrtBackward0", input, [](auto x) { return math::sqrt(x); }, [](In grad, In y) { return grad / (2 * y); });
}

Tensor exp(const Tensor& input) {
  return by_result(
      "ExpBackward0", input, [](auto x) { return math::exp(x); }, [](In grad, In y) { return grad * y; });
}

Tensor log(const Tensor& input) {
  return by_input(
      "LogBackward0", input, [](auto x) { return math::log(x); }, [](In grad, In x) { return grad / x; });
}

namespace {

Tensor exp2(const Tensor& input) {
  return by_result(
      "Exp2Backward0", input, [](auto x) { return math::exp2(x); },
      [](In grad, In y) { return grad * y * math::log(Quad(2)); });
}

Tensor expm1(const Tensor& input) {
  return by_input(
      "Expm1Backward0", input, [](auto x) { return math::expm1(x); }, [](In grad, In x) { return grad * exp(x); });
}

Tensor log2(const Tensor& input) {
  return by_input(
      "Log2Backward0", input, [](auto x) { return math::log2(x); },
      [](In grad, In x) { return grad / x / math::log(Quad(2)); });
}

Tensor log10(const Tensor& input) {
  return by_input(
      "Log10Backward0", input, [](auto x) { return math::log10(x); },
      [](In grad, In x) { return grad / x / math::log(Quad(10)); });
}

Tensor log1p(const Tensor& input) {
  return by_input(
      "Log1PBackward0", input, [](auto x) { return math::log1p(x); }, [](In grad, In x) { return grad / (x + 1); });
}

const Family kExponential{
    {"sqrt", sqrt}, {"exp", exp},   {"exp2", exp2},   {"expm1", expm1},
    {"log", log},   {"log2", log2}, {"log10", log10}, {"log1p", log1p},
};

}  // namespace
}  // namespace qt::ops
