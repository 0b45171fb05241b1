// The elementary functions of a vector of quads, as formulas in those of quad_math.h.
#pragma once

#include "cpu/simd/quad_passes.h"

namespace qt::cpu {
namespace {

// Floating-point arithmetic on Scaled. A result has a value from 1 to 2, and is within 2^-135 of the larger of itself
// and its operands. So a formula of a few steps stays within kTripleError, as long as what cancels is exact.

// A value that has lost over 30 bits is given up.
inline Scaled normalized(const Scaled& x) {
  const Doubles shift = exponent_of(x.value.estimate());
  return {only_where(shift > -30, aligned(x.value * two_to(-shift))), x.exponent + shift};
}
[[gnu::always_inline]] inline Triple at_exponent(Scaled x, Doubles exponent) {
  return aligned(x.value * two_to(x.exponent - exponent));
}
[[gnu::always_inline]] inline Scaled plain_sum(Scaled a, Scaled b) {
  const Doubles exponent = larger(a.exponent, b.exponent);
  return {at_exponent(a, exponent) + at_exponent(b, exponent), exponent};
}
inline Scaled operator+(const Scaled& a, const Scaled& b) { return normalized(plain_sum(a, b)); }
inline Scaled operator-(const Scaled& a) { return {-a.value, a.exponent}; }
inline Scaled operator-(const Scaled& a, const Scaled& b) { return a + -b; }
inline Scaled operator*(const Scaled& a, const Scaled& b) {
  return normalized({a.value * b.value, a.exponent + b.exponent});
}
inline Scaled one() { return {short_triple(splat(1.0)), Doubles{}}; }
inline Scaled magnitude(const Scaled& x) { return {x.value * sign_of(x.value.head), x.exponent}; }
inline Scaled root_of(const Scaled& x) { return root(x).number; }

// An odd function at x, from its value at |x|.
inline Approximation odd_in(const Scaled& x, const Approximation& y) {
  return {{y.number.value * sign_of(x.value.head), y.number.exponent}, y.error};
}

// The absolute error of the product is the relative error of the result.
[[gnu::always_inline]] inline Approximation exp_of_product(Scaled a, Scaled b) {
  const Doubles exponent = a.exponent + b.exponent;
  return {exponential({a.value * b.value, exponent}).number, (4 * two_to(exponent) + 1) * kTripleError};
}

template <int Base>
inline Approximation log_to_base(const Scaled& x) {
  static const Limbs factor = limbs_of(1 / math::log(Precise(Base)));
  const Scaled natural = logarithm(x).number;
  return approximately(natural.value * triple_of(factor), natural.exponent);
}

// Of an argument that has an error, which matters more the nearer it is to 1.
inline Approximation log_of_inexact(const Scaled& x) {
  const Scaled y = logarithm(x).number;
  return {y, two_to(larger(-y.exponent, Doubles{})) * kTripleError};
}

// (exp(|x|) + sign exp(-|x|)) / 2.
inline Approximation half_sum(const Scaled& x, double sign) {
  const Scaled growth = exponential(magnitude(x)).number;
  const Triple decay = at_exponent({short_triple(splat(sign)) / growth.value, -growth.exponent}, growth.exponent);
  return approximately(growth.value + decay, growth.exponent - 1);
}

inline Scaled other_leg(const Scaled& x) { return root_of((one() - x) * (one() + x)); }

namespace first {

inline Approximation rsqrt(const Scaled& x) { return quotient(one(), root_of(x)); }
inline Approximation hypot(const Scaled& x, const Scaled& y) {
  return root(plain_sum({x.value * x.value, 2 * x.exponent}, {y.value * y.value, 2 * y.exponent}));
}

inline Approximation pow(const Scaled& x, const Scaled& y) { return exp_of_product(logarithm(x).number, y); }
inline Approximation exp2(const Scaled& x) {
  static const Limbs ln2 = limbs_of(math::precise_ln2());
  return exp_of_product({triple_of(ln2), Doubles{}}, x);
}
inline Approximation expm1(const Scaled& x) { return approximately(plain_sum(exponential(x).number, -one())); }
inline Approximation log1p(const Scaled& x) { return log_of_inexact(one() + x); }

inline Approximation sin(const Scaled& x) { return sine(x, 0); }
inline Approximation cos(const Scaled& x) { return sine(x, 1); }
inline Approximation tan(const Scaled& x) {
  const Scaled rise = normalized(sin(x).number);
  const Scaled run = normalized(cos(x).number);
  return {quotient(rise, run).number, 2 * (two_to(-rise.exponent) + two_to(-run.exponent)) * kTripleError};
}
inline Approximation asin(const Scaled& x) { return angle(x, other_leg(x)); }
inline Approximation acos(const Scaled& x) { return angle(other_leg(x), x); }
inline Approximation atan(const Scaled& x) { return angle(x, one()); }

inline Approximation sinh(const Scaled& x) { return odd_in(x, half_sum(x, -1)); }
inline Approximation cosh(const Scaled& x) { return half_sum(x, 1); }
inline Approximation tanh(const Scaled& x) {
  const Triple decay = at_exponent(exponential({-magnitude(x).value, x.exponent + 1}).number, Doubles{});
  return odd_in(x, approximately((one().value + -decay) / (one().value + decay)));
}
inline Approximation sigmoid(const Scaled& x) { return quotient(one(), plain_sum(one(), exponential(-x).number)); }
inline Approximation asinh(const Scaled& x) { return odd_in(x, log_of_inexact(magnitude(x) + hypot(x, one()).number)); }
inline Approximation acosh(const Scaled& x) { return log_of_inexact(x + root_of((x - one()) * (x + one()))); }
inline Approximation atanh(const Scaled& x) {
  const Approximation twice = log_of_inexact(normalized(quotient(one() + x, one() - x).number));
  return {{twice.number.value, twice.number.exponent - 1}, twice.error};
}

}  // namespace first

// The formulas above have an absolute error, which is too much for a small result. These are f(x) / x, for |x| < 2^-12.
namespace ratio {

inline Triple of_sine(Triple square) { return series<6, 4, factorials<1, 2>>(square); }
inline Triple of_tangent(Triple square) { return of_sine(square) / series<6, 4, factorials<0, 2>>(square); }
inline Triple of_arctangent(Triple square) { return series<6, 4, whole_numbers<1, 2>>(square); }

inline Triple expm1(Triple x) { return series<10, 7, factorials<1, 1>>(x); }
inline Triple log1p(Triple x) { return series<12, 8, whole_numbers<1, 1>>(-x); }
inline Triple sin(Triple x) { return of_sine(-x * x); }
inline Triple sinh(Triple x) { return of_sine(x * x); }
inline Triple tan(Triple x) { return of_tangent(-x * x); }
inline Triple tanh(Triple x) { return of_tangent(x * x); }
inline Triple atan(Triple x) { return of_arctangent(-x * x); }
inline Triple atanh(Triple x) { return of_arctangent(x * x); }

}  // namespace ratio

template <Approximation (*Formula)(const Scaled&), Triple (*Ratio)(Triple)>
inline Approximation with_ratio(const Scaled& x) {
  const Words is_small = x.exponent < -12;
  if (!Level::any_negative(is_small)) return Formula(x);
  const Triple value = x.value * Ratio(at_exponent(x, Doubles{}));
  if (!Level::any_negative(~is_small)) return approximately(value, x.exponent);
  const auto [number, error] = Formula(x);
  return {{choose(is_small, value, number.value), is_small ? x.exponent : number.exponent},
          is_small ? splat(kTripleError) : error};
}

constexpr QuadKernels quad_table() {
  QuadKernels table{};
  table.add = map_quads<sum_of, (qt::operator+)>;
  table.subtract = map_quads<difference_of, (qt::operator-)>;
  table.multiply = map_quads<product_of, (qt::operator*)>;
  table.divide = map_two<quotient, (qt::operator/)>;
  table.hypot = map_two<first::hypot, math::hypot>;
  table.pow = map_two<first::pow, math::pow>;
  table.atan2 = map_two<angle, math::atan2>;
  table.sqrt = map_one<root, math::sqrt>;
  table.rsqrt = map_one<first::rsqrt, math::rsqrt>;
  table.exp = map_one<exponential, math::exp>;
  table.exp2 = map_one<first::exp2, math::exp2>;
  table.expm1 = map_one<with_ratio<first::expm1, ratio::expm1>, math::expm1>;
  table.log = map_one<logarithm, math::log>;
  table.log2 = map_one<log_to_base<2>, math::log2>;
  table.log10 = map_one<log_to_base<10>, math::log10>;
  table.log1p = map_one<with_ratio<first::log1p, ratio::log1p>, math::log1p>;
  table.sin = map_one<with_ratio<first::sin, ratio::sin>, math::sin>;
  table.cos = map_one<first::cos, math::cos>;
  table.tan = map_one<with_ratio<first::tan, ratio::tan>, math::tan>;
  table.asin = map_one<first::asin, math::asin>;
  table.acos = map_one<first::acos, math::acos>;
  table.atan = map_one<with_ratio<first::atan, ratio::atan>, math::atan>;
  table.sinh = map_one<with_ratio<first::sinh, ratio::sinh>, math::sinh>;
  table.cosh = map_one<first::cosh, math::cosh>;
  table.tanh = map_one<with_ratio<first::tanh, ratio::tanh>, math::tanh>;
  table.asinh = map_one<first::asinh, math::asinh>;
  table.acosh = map_one<first::acosh, math::acosh>;
  table.atanh = map_one<with_ratio<first::atanh, ratio::atanh>, math::atanh>;
  table.sigmoid = map_one<first::sigmoid, math::sigmoid>;
  return table;
}

}  // namespace
}  // namespace qt::cpu
