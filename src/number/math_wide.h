// The cores of the quad functions, before rounding. Arguments are finite and in the domain, and
// results are within about 2^-123 of the truth, relatively.
#pragma once

#include "number/wide.h"

namespace qt::math {

// The first is within 1.1 * 2^-127, and the other three within 3 * 2^-127. The first two are for |x| < 2^30.
Wide exp(Wide x);
Wide expm1(Wide x);
Wide log(Wide x);
Wide log1p(Wide x);

// sin(pi x), for |x| <= 1/2.
Wide sin_pi(Wide x);
// For t >= 0.
Wide atan(Wide t);

struct SineCosine {
  Wide sine;
  Wide cosine;
};
// Of an angle of any size.
SineCosine sine_cosine(Quad x);

// exp(x^2) erfc(x), for x >= 0.
Wide erfcx(Wide x);

// These three are for x > 0. Where the first is under 32, its error is up to 2^-118 absolutely.
Wide log_gamma(Wide x);
// log(gamma(x + step) / (gamma(x) x^step)), whose error shrinks with the step. For 0 <= step <= 1.
Wide log_gamma_growth(Wide x, Wide step);
// log_gamma(x) - (x - 1/2) log(x) + x - log(2 pi) / 2, for x >= kStirlingStart.
Wide stirling_series(Wide x);
constexpr int kStirlingStart = 24;

inline Wide wide_pi() { return {false, join_words(0xc90fdaa22168c234, 0xc4c6628b80dc1cd1), -126}; }

// Past 2^15, every exponential has overflowed or vanished. The value must not be NaN.
inline Quad within_range(Quad x) {
  constexpr int limit = Quad::kBias + 15;
  if (x.biased_exponent() < limit) return x;
  const Quad edge = Quad::from_bits(Uint128{limit} << Quad::kFractionBits);
  return x.is_negative() ? -edge : edge;
}
[[gnu::always_inline]] inline Wide saturated(Quad x) { return Wide(within_range(x)); }

}  // namespace qt::math
