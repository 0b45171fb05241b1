// Hyperbolic and logistic functions, in forms that do not cancel. The bounds that rounding is given are in 2^-127.
#include "number/math.h"
#include "number/math_wide.h"
#include "number/rounding.h"

namespace qt::math {

Quad sinh(Quad x) {
  if (x.is_nan()) return x;
  const auto formula = [](auto a) {
    const auto growth = expm1(a);
    return (growth + growth / (growth + 1)).scaled(-1);
  };
  return odd_in(x, correctly_rounded(5, formula, within_range(abs(x))));
}

Quad cosh(Quad x) {
  if (x.is_nan()) return x;
  const auto formula = [](auto a) {
    const auto power = exp(a);
    return (power + 1 / power).scaled(-1);
  };
  return correctly_rounded(3, formula, within_range(abs(x)));
}

Quad tanh(Quad x) {
  if (x.is_nan()) return x;
  const auto formula = [](auto a) {
    const auto growth = expm1(a.scaled(1));
    return growth / (growth + 2);
  };
  return odd_in(x, correctly_rounded(5, formula, within_range(abs(x))));
}

Quad asinh(Quad x) {
  if (!x.is_finite()) return x;
  const auto formula = [](auto a) { return log1p(a + a * a / (1 + square_root(1 + a * a))); };
  return odd_in(x, correctly_rounded(7, formula, abs(x)));
}

Quad acosh(Quad x) {
  if (!(x >= 1)) return Quad::nan();
  if (x.is_inf()) return x;
  const auto formula = [](auto a) { return log1p(a - 1 + square_root((a - 1) * (a + 1))); };
  return correctly_rounded(6, formula, x);
}

Quad atanh(Quad x) {
  if (!(abs(x) < 1)) return abs(x) == 1 ? Quad::infinity(x.is_negative()) : Quad::nan();
  const auto formula = [](auto a) { return log1p(a.scaled(1) / (1 - a)).scaled(-1); };
  return odd_in(x, correctly_rounded(5, formula, abs(x)));
}

Quad sigmoid(Quad x) {
  if (x.is_nan()) return x;
  const auto formula = [](auto a) { return 1 / (1 + exp(-a)); };
  return correctly_rounded(4, formula, within_range(x));
}

double sigmoid(double x) {
  const double small = std::exp(-std::abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

Quad logit(Quad x) {
  if (!(x > 0 && x < 1)) return log(x / (1 - x));
  const auto formula = [](auto p) { return p.exponent() < -2 ? log(p / (1 - p)) : log1p((p.scaled(1) - 1) / (1 - p)); };
  return correctly_rounded(5, formula, x);
}

double logit(double x) { return x > 0.25 && x < 1 ? std::log1p((2 * x - 1) / (1 - x)) : std::log(x / (1 - x)); }

Quad logaddexp(Quad x, Quad y) {
  if (x.is_nan() || y.is_nan()) return Quad::nan();
  if (x < y) std::swap(x, y);
  if (!x.is_finite() || y - x < -20000) return x;
  return (Wide(x) + log1p(exp(Wide(y) - Wide(x)))).rounded();
}

double logaddexp(double x, double y) {
  return x == y && std::isinf(x) ? x : std::max(x, y) + std::log1p(std::exp(-std::abs(x - y)));
}

}  // namespace qt::math
