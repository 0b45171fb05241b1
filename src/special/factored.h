// Probabilities and densities before they are rounded, in a form that keeps their digits far past the range of Quad.
#pragma once

#include "number/convert.h"
#include "number/math.h"
#include "number/math_wide.h"
#include "special/probability.h"

// GCC 12.2 concludes that Beta::at_odds() does not read its object, whose members it only passes to Wide's operators,
// and deletes the stores that built it. Whether later versions do so is not known.
#if defined(__GNUC__) && !defined(__clang__) && __GNUC__ >= 12
#pragma GCC optimize("no-ipa-modref")
#endif

namespace qt::special {

// So far past every Quad that a formula takes its limit there. It rounds to infinity.
inline Wide boundless() { return Wide(1).scaled(1 << 17); }

// The value must not be NaN.
inline Wide widened(Quad x) { return x.is_inf() ? boundless().with_sign(x.is_negative()) : Wide(x); }

inline bool is_less(Wide a, Wide b) { return (a - b).is_negative(); }

// A product is head + rest. The head's last bit is clear, so a difference from a number near it is exact.
inline std::pair<Wide, Wide> split_product(Wide a, Wide b) {
  if (a.is_zero() || b.is_zero()) return {};
  const auto [high, low] = multiply_full(a.fixed_point(127 - a.exponent()), b.fixed_point(127 - b.exponent()));
  const int exponent = a.exponent() + b.exponent() - 126;
  return {Wide(false, high >> 1, exponent + 1), Wide(false, high << 127 | low >> 1, exponent - 127)};
}

// factor * exp(exponent).
struct Factored {
  Wide factor = 1;
  Wide exponent = 0;

  Wide value() const {
    if (exponent.is_zero()) return factor;
    // No factor brings the exponential of this back into range.
    constexpr int most = 60000;
    const bool is_moderate = Wide::smaller_magnitude(exponent, most);
    return factor * math::exp(is_moderate ? exponent : Wide(most).with_sign(exponent.is_negative()));
  }
  // Of the magnitude.
  Wide logarithm() const { return factor.is_zero() ? -boundless() : exponent + math::log(factor.with_sign(false)); }
  Wide in(Tail form) const { return form.logarithm ? logarithm() : value(); }

  friend Factored operator*(const Factored& a, const Factored& b) {
    return {a.factor * b.factor, a.exponent + b.exponent};
  }
  friend Factored operator/(const Factored& a, const Factored& b) {
    return {a.factor / b.factor, a.exponent - b.exponent};
  }
  friend Factored operator*(const Factored& a, Wide b) { return {a.factor * b, a.exponent}; }
  friend Factored operator/(const Factored& a, Wide b) { return {a.factor / b, a.exponent}; }
};

// The mass on one side of a point. It is far enough from 1 that the other side keeps its digits too.
struct Probability {
  Factored mass;
  bool upper = false;

  static Probability none(bool upper) { return {{0}, upper}; }

  // The smaller side of a probability, which must be valid.
  static Probability given(Quad p, Tail tail) {
    if (!tail.logarithm) return p > 0.5 ? Probability{{1 - Wide(p)}, !tail.upper} : Probability{{Wide(p)}, tail.upper};
    if (p.is_inf()) return none(tail.upper);
    if (p > -std::log(2.0)) return {{-math::expm1(Wide(p))}, !tail.upper};
    return {{1, Wide(p)}, tail.upper};
  }

  bool is_none() const { return mass.factor.is_zero(); }
  Probability mirrored() const { return {mass, !upper}; }
  Factored side(bool of_upper) const { return of_upper == upper ? mass : Factored{1 - mass.value()}; }

  Wide in(Tail tail) const {
    if (tail.upper == upper) return mass.in(tail);
    return tail.logarithm ? math::log1p(-mass.value()) : 1 - mass.value();
  }
};

inline bool is_probability(Quad p, Tail tail) { return tail.logarithm ? p <= 0 : p >= 0 && p <= 1; }

}  // namespace qt::special
