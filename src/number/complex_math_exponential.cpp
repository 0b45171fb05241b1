// The complex exponential, and the functions that are built from it.
#include "number/complex_working.h"

namespace qt::math {
namespace working {
namespace {

template <class W>
struct Hyperbolic {
  W sinh;
  W cosh;
};

template <class W>
Hyperbolic<W> hyperbolic(W x) {
  const W growth = expm1(in_range(size(x)));
  const W rest = half(growth * (growth / (growth + 1)));
  // With e = exp |x|, the rest is (e - 1)^2 / 2 e, which is cosh(x) - 1.
  return {signed_as(growth - rest, x), 1 + rest};
}

// 1 - cos(y), from the cosine and the sine.
template <class W>
W versine_of(W cosine, W sine) {
  return is_negative(cosine) ? 1 - cosine : sine * sine / (1 + cosine);
}

template <class W>
Complex<W> exp_of(W x, W y) {
  return unit_at(y) * exp(in_range(x));
}

Limit exp_limit(Quad x, Quad y) {
  if (are_finite(x, y)) return {};
  if (y.is_zero()) return {{exp(x), y}};
  if (y.is_finite()) return polar(exp(x), y);
  if (!x.is_inf()) return {{kNan, kNan}};
  return x < 0 ? Complex<Quad>{0, copysign(Quad(0), y)} : Complex<Quad>{x, kNan};
}

Wide power_of_two(Wide x) {
  const auto whole = static_cast<int>(x.estimate());
  return exp((x - whole) * precise_ln2().wide()).scaled(whole);
}
double power_of_two(double x) { return std::exp2(x); }

template <class W>
Complex<W> exp2_of(W x, W y) {
  static const W rate = narrowed<W>((precise_ln2() / precise_pi()).wide());
  const Complex<W> unit = is_zero(y) ? Complex<W>{1, y} : unit_at_half_turns(half(guarded_exponent(2 * y * rate)));
  return unit * power_of_two(in_range(x));
}

Limit exp2_limit(Quad x, Quad y) { return are_finite(x, y) ? Limit() : exp_limit(x, y * log(Quad(2))); }

template <class W>
Complex<W> expm1_of(W x, W y) {
  const auto [cosine, sine] = unit_at(y);
  const W real = guarded_sum(expm1(in_range(x)) * cosine, -versine_of(cosine, sine));
  return {real, exp(in_range(x)) * sine};
}

Limit expm1_limit(Quad x, Quad y) {
  const Limit power = exp_limit(x, y);
  return power ? Complex<Quad>{power->re - 1, power->im} : power;
}

template <class W>
Complex<W> sinh_of(W x, W y) {
  const auto [sinh, cosh] = hyperbolic(x);
  const auto [cosine, sine] = unit_at(y);
  return {sinh * cosine, cosh * sine};
}

Limit sinh_limit(Quad x, Quad y) {
  if (are_finite(x, y)) return {};
  if (y.is_zero()) return {{x, y}};
  if (y.is_finite()) return {{x * cos(y), abs(x) * sin(y)}};
  return {{x.is_zero() || x.is_inf() ? x : kNan, kNan}};
}

template <class W>
Complex<W> cosh_of(W x, W y) {
  const auto [sinh, cosh] = hyperbolic(x);
  const auto [cosine, sine] = unit_at(y);
  return {cosh * cosine, sinh * sine};
}

Limit cosh_limit(Quad x, Quad y) {
  if (are_finite(x, y)) return {};
  if (y.is_zero()) return {{abs(x), x < 0 ? -y : y}};
  if (y.is_finite()) return {{abs(x) * cos(y), x * sin(y)}};
  return {{x.is_inf() ? kInfinity : kNan, x.is_zero() ? x : kNan}};
}

template <class W>
Complex<W> tanh_of(W x, W y) {
  const auto [sinh, cosh] = hyperbolic(x);
  const auto [cosine, sine] = unit_at(y);
  return Complex<W>{sinh * cosh, sine * cosine} / (sinh * sinh + cosine * cosine);
}

Limit tanh_limit(Quad x, Quad y) {
  if (are_finite(x, y)) return {};
  if (x.is_inf()) return {{copysign(Quad(1), x), copysign(Quad(0), y.is_finite() ? tan(y) : y)}};
  return {{x.is_zero() ? x : kNan, y.is_zero() ? y : kNan}};
}

// This is (exp(x) + cos(y) + i sin(y)) / (2 cosh(x) + 2 cos(y)), in terms that keep their digits near the poles.
template <class W>
Complex<W> sigmoid_of(W x, W y) {
  const auto [cosine, sine] = unit_at(y);
  const W lift = versine_of(-cosine, sine);
  const W sinh = hyperbolic(half(in_range(x))).sinh;
  const W power = exp(in_range(x));
  const W real = is_smaller(2 * power, W(1)) ? guarded_sum(power, cosine) : guarded_sum(expm1(in_range(x)), lift);
  return Complex<W>{real, sine} / (4 * sinh * sinh + 2 * lift);
}

Limit sigmoid_limit(Quad x, Quad y) {
  if (are_finite(x, y)) return {};
  if (x.is_inf()) return {{x > 0 ? 1 : 0, copysign(Quad(0), y.is_finite() ? sin(y) : y)}};
  return {{kNan, y.is_zero() ? y : kNan}};
}

}  // namespace
}  // namespace working

QT_COMPLEX_FUNCTION(exp, working::exp_limit, working::exp_of);
QT_COMPLEX_FUNCTION(exp2, working::exp2_limit, working::exp2_of);
QT_COMPLEX_FUNCTION(expm1, working::expm1_limit, working::expm1_of);
QT_COMPLEX_FUNCTION(sinh, working::sinh_limit, working::sinh_of);
QT_COMPLEX_FUNCTION(cosh, working::cosh_limit, working::cosh_of);
QT_COMPLEX_FUNCTION(tanh, working::tanh_limit, working::tanh_of);
QT_COMPLEX_FUNCTION(sigmoid, working::sigmoid_limit, working::sigmoid_of);

}  // namespace qt::math
