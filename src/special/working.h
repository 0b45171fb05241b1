// What Bessel's functions and zeta share. They compute in Wide for every type, and stop sooner for a double.
#pragma once

#include <type_traits>

#include "special/factored.h"

namespace qt::special {

template <class T>
constexpr int kWorkingBits = std::is_same_v<T, double> ? 60 : 122;

// The same precision, as a power of e.
inline double nats_of(int bits) { return bits * 0.6932; }

inline bool is_negligible(Wide term, Wide sum, int bits) {
  return term.is_zero() || term.exponent() < sum.exponent() - bits;
}

// exp(x), which saturates far outside the range of Quad.
inline Wide bounded_exp(Wide x) { return Factored{1, x}.value(); }

// Of the angle pi x. Both are exact at multiples of 1/2.
inline math::SineCosine half_turns(Wide x) {
  // A Wide has more bits than one Quad can take away.
  for (int pass = 0; pass < 2; ++pass) x = x - Wide(math::nearbyint(x.scaled(-1).rounded())).scaled(1);
  const Wide from_peak = Wide(1).scaled(-1) - x.with_sign(false);
  const Wide from_zero = from_peak.is_negative() ? 1 - x.with_sign(false) : x;
  return {math::sin_pi(from_zero).with_sign(x.is_negative()), math::sin_pi(from_peak)};
}

}  // namespace qt::special
