// Roots, exponentials and logarithms.
#include "api/op.h"
#include "cpu/map/search.h"
#include "cpu/map/vectorized.h"
#include "ops/elementwise/curves.h"

namespace qt::ops {

Tensor sqrt(const Tensor& input) {
  return by_result(
      "SqrtBackward0", input, [](auto x) { return math::sqrt(x); }, quad_kernels().sqrt,
      [](In grad, In y) { return grad / (2 * y); });
}

Tensor exp(const Tensor& input) {
  const Tensor values = vectorized_values(
      input, [](const auto& loops) { return loops.exp; }, [](auto z) { return math::exp(z); });
  return by_result("ExpBackward0", input, values, [](In grad, In y) { return grad * y; });
}

Tensor log(const Tensor& input) {
  return by_input(
      "LogBackward0", input, [](auto x) { return math::log(x); }, quad_kernels().log,
      [](In grad, In x) { return grad / x; });
}

Tensor log1p(const Tensor& input) {
  return by_input(
      "Log1PBackward0", input, [](auto x) { return math::log1p(x); }, quad_kernels().log1p,
      [](In grad, In x) { return grad / (x + 1); });
}

Tensor rsqrt(const Tensor& input) {
  return by_result(
      "RsqrtBackward0", input, [](auto x) { return math::rsqrt(x); }, quad_kernels().rsqrt,
      [](In grad, In y) { return grad * y * y * y * -0.5; });
}

namespace {

Tensor xlogy(const Operand& a, const Operand& b) {
  const auto product = [](auto x, auto y) { return x == 0 && !math::isnan(y) ? decltype(x){} : x * math::log(y); };
  return Record("XlogyBackward0", cpu::map_floating(floating_dtype(result_type({a, b})), product, a, b))
      .wrt(
          a, [](In grad, In x, In y) { return grad * log(where(eq(x, 0) & le(y, 0), 1, y)); }, a, b)
      .wrt(
          b, [](In grad, In x, In y) { return product_over(grad, x, where(eq(x, 0) & eq(y, 0), 1, y)); }, a, b);
}

Tensor exp2(const Tensor& input) {
  return by_result(
      "Exp2Backward0", input, [](auto x) { return math::exp2(x); }, quad_kernels().exp2,
      [](In grad, In y) { return grad * y * math::log(Quad(2)); });
}

Tensor log2(const Tensor& input) {
  return by_input(
      "Log2Backward0", input, [](auto x) { return math::log2(x); }, quad_kernels().log2,
      [](In grad, In x) { return grad / x / math::log(Quad(2)); });
}

Tensor log10(const Tensor& input) {
  return by_input(
      "Log10Backward0", input, [](auto x) { return math::log10(x); }, quad_kernels().log10,
      [](In grad, In x) { return grad / x / math::log(Quad(10)); });
}

const Family kExponential{
    {"sqrt(input)", sqrt, kInPlace | kPerElement | kComplex},
    {"exp(input)", exp, kInPlace | kPerElement | kComplex},
    {"exp2(input)", exp2, kInPlace | kComplex},
    {"expm1(input)", expm1, kInPlace | kComplex},
    {"log(input)", log, kInPlace | kPerElement | kComplex},
    {"log2(input)", log2, kInPlace | kComplex},
    {"log10(input)", log10, kInPlace | kComplex},
    {"log1p(input)", log1p, kInPlace | kComplex},
    {"rsqrt(input)", rsqrt, kInPlace | kPerElement | kComplex},
    {"logaddexp(input, other)", logaddexp},
    {"xlogy(input, other)", xlogy, kInPlace},
    {"special.exp2(input)", SameAs{"exp2"}},
    {"special.expm1(input)", SameAs{"expm1"}},
    {"special.log1p(input)", SameAs{"log1p"}},
    {"special.xlogy(input, other)", SameAs{"xlogy"}},
};

}  // namespace

Tensor lead_over(const Tensor& a, const Tensor& b) {
  return cpu::any_infinite(b) ? where(isinf(a) & eq(a, b), 0, a - b) : a - b;
}

Tensor logaddexp(const Operand& a, const Operand& b) {
  const auto share = [](In grad, In own, In other) { return grad * sigmoid(lead_over(own, other)); };
  const Tensor result = cpu::map_floating(
      floating_dtype(result_type({a, b})), [](auto x, auto y) { return math::logaddexp(x, y); }, a, b);
  return Record("LogaddexpBackward0", result).wrt(a, share, a, b).wrt(b, share, b, a);
}

Tensor log1p_exp(const Tensor& x) {
  if (!has_curve_loops(x.dtype())) return logaddexp(x, 0);
  return by_input("SoftplusBackward0", x, curve_values(cpu::Curve::softplus, {x}),
                  [](In grad, In x) { return curve_gradient(cpu::Curve::softplus, grad, x, sigmoid_gradient); });
}

Tensor expm1(const Tensor& input) {
  return by_input(
      "Expm1Backward0", input, [](auto x) { return math::expm1(x); }, quad_kernels().expm1,
      [](In grad, In x) { return grad * exp(x); });
}

}  // namespace qt::ops
