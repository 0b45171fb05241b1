// Hyperbolic and logistic functions, in forms that do not cancel.
#include "number/math.h"
#include "number/math_wide.h"

namespace qt::math {

Quad sinh(Quad x) {
  if (x.is_nan()) return x;
  const Wide growth = expm1(saturated(abs(x)));
  return copysign((growth + growth / (growth + 1)).scaled(-1).rounded(), x);
}

Quad cosh(Quad x) {
  if (x.is_nan()) return x;
  const Wide power = exp(saturated(abs(x)));
  return (power + 1 / power).scaled(-1).rounded();
}

Quad tanh(Quad x) {
  if (x.is_nan()) return x;
  const Wide growth = expm1(saturated(ldexp(abs(x), 1)));
  return copysign((growth / (growth + 2)).rounded(), x);
}

Quad asinh(Quad x) {
  if (!x.is_finite()) return x;
  const Wide a(abs(x));
  return copysign(log1p(a + a * a / (1 + square_root(1 + a * a))).rounded(), x);
}

Quad acosh(Quad x) {
  if (!(x >= 1)) return Quad::nan();
  if (x.is_inf()) return x;
  const Wide excess = Wide(x) - 1;
  return log1p(excess + square_root(excess * (excess + 2))).rounded();
}

Quad atanh(Quad x) {
  if (!(abs(x) < 1)) return abs(x) == 1 ? Quad::infinity(x.is_negative()) : Quad::nan();
  const Wide a(abs(x));
  return copysign(log1p(a.scaled(1) / (1 - a)).scaled(-1).rounded(), x);
}

Quad sigmoid(Quad x) { return x.is_nan() ? x : (1 / (1 + exp(saturated(-x)))).rounded(); }

double sigmoid(double x) {
  const double small = std::exp(-std::abs(x));
  return (x < 0 ? small : 1) / (1 + small);
}

Quad logit(Quad x) {
  if (!(x > 0 && x < 1)) return log(x / (1 - x));
  const Wide p(x);
  return (x < 0.25 ? log(p / (1 - p)) : log1p((p.scaled(1) - 1) / (1 - p))).rounded();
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
