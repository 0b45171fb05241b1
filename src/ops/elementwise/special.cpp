// The error, gamma and zeta functions.
#include "api/op.h"
#include "ops/elementwise/partial.h"
#include "ops/elementwise/unary.h"
#include "special/zeta.h"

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

Tensor polygamma(int64_t order, const Tensor& input) {
  if (order < 0 || order >= INT32_MAX) fail(Fault::value, "`n` must be from 0 to 2^31 - 2, and is ", order, ".");
  const Tensor result = map_precisely([order](auto x) { return special::polygamma(order, x); }, input);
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

// polygamma(order, x + step) - polygamma(order, x), which keeps its digits when the step is short.
Tensor polygamma_change(int order, const Tensor& start, const Tensor& step) {
  const auto change = [order](auto x, auto h) { return special::polygamma_change(order, x, h); };
  return Record("PolygammaChangeBackward", map_precisely(change, start, step))
      .wrt(
          start, [order](In grad, In x, In h) { return grad * polygamma_change(order + 1, x, h); }, start, step)
      .wrt(
          step, [order](In grad, In x, In h) { return grad * polygamma(order + 1, x + h); }, start, step);
}

Tensor betaln(const Operand& a, const Operand& b) {
  const auto rule = [](In grad, In own, In other) { return -grad * polygamma_change(0, own, other); };
  return Record("BetalnBackward", map_precisely([](auto x, auto y) { return special::log_beta(x, y); }, a, b))
      .wrt(a, rule, a, b)
      .wrt(b, rule, b, a);
}

Tensor lchoose(const Operand& total, const Operand& chosen) {
  const auto value = [](auto n, auto k) { return special::log_binomial(n, k); };
  const auto in_total = [](In grad, In n, In k) {
    // Below zero, the factors n - j are those of k - n - 1 but for their signs.
    const Tensor negative = lt(n, 0) & eq(k, floor(k));
    return where(negative, -grad, grad) * polygamma_change(0, where(negative, -n, n - k + 1), k);
  };
  const auto in_chosen = [](In grad, In n, In k) { return grad * polygamma_change(0, k + 1, n - 2 * k); };
  return Record("LchooseBackward", map_precisely(value, total, chosen))
      .wrt(total, in_total, total, chosen)
      .wrt(chosen, in_chosen, total, chosen);
}

Tensor mvlgamma(const Tensor& input, int64_t p) {
  if (p < 1) fail(Fault::value, "`p` must be at least 1, and is ", p, ".");
  const DType dtype = floating_dtype(input.dtype());
  const DType working = dtype == DType::float128 ? dtype : DType::float64;
  const Tensor terms = lgamma(unsqueeze(cast(input, working), -1) - cast(counting(p), working) / 2);
  return cast(sum(terms, Dims{-1}) + Quad(p) * Quad(p - 1) / 4 * math::log(math::kPi), dtype);
}

Tensor zeta(const Operand& s, const std::optional<Operand>& q) {
  return q ? with_partials("SpecialZetaBackward0", special::hurwitz_partial, s, *q)
           : with_partials("SpecialZetaBackward0", special::riemann_partial, s);
}

const Family kSpecial{
    {"erf(input)", erf, kInPlace | kPerElement},
    {"erfc(input)", erfc, kInPlace},
    {"erfinv(input)", erfinv, kInPlace},
    {"lgamma(input)", lgamma, kInPlace},
    {"gamma(x)", gamma, kInternal},
    {"digamma(input)", +[](In input) { return polygamma(0, input); }, kInPlace},
    {"trigamma(x)", +[](In input) { return polygamma(1, input); }, kInternal},
    {"polygamma(n, input)", polygamma},
    {"mvlgamma(input, p)", mvlgamma, kInPlace},
    {"special.erf(input)", SameAs{"erf"}},
    {"special.erfc(input)", SameAs{"erfc"}},
    {"special.erfinv(input)", SameAs{"erfinv"}},
    {"special.gammaln(input)", SameAs{"lgamma"}},
    {"special.digamma(input)", SameAs{"digamma"}},
    {"special.psi(input)", SameAs{"digamma"}},
    {"special.polygamma(n, input)", SameAs{"polygamma"}},
    {"special.multigammaln(input, p)", SameAs{"mvlgamma"}},
    {"special.betaln(a, b)", betaln},
    {"special.lchoose(n, k)", lchoose},
    {"special.zeta(input, other = none)", zeta},
};

}  // namespace

Tensor erfc(const Tensor& input) {
  return by_input(
      "ErfcBackward0", input, [](auto x) { return math::erfc(x); },
      [](In grad, In x) { return grad * exp(-(x * x)) * -erf_slope_at_zero(); });
}

}  // namespace qt::ops
