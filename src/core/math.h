// Mathematical functions under one name for float, double and Quad, so that a kernel is written
// once. Special values follow C's annex F.
#pragma once

#include <cmath>
#include <cstdint>

#include "core/quad.h"

namespace qt::math {

using std::abs, std::copysign, std::ilogb, std::isfinite, std::isinf, std::isnan, std::ldexp, std::signbit;
using std::ceil, std::floor, std::fmod, std::nearbyint, std::nextafter, std::sqrt, std::trunc;
using std::exp, std::exp2, std::expm1, std::log, std::log10, std::log1p, std::log2, std::pow;

inline bool isnan(Quad x) { return x.is_nan(); }
inline bool isinf(Quad x) { return x.is_inf(); }
inline bool isfinite(Quad x) { return x.is_finite(); }
inline bool signbit(Quad x) { return x.is_negative(); }
inline Quad abs(Quad x) { return Quad::from_bits(x.magnitude_bits()); }
inline Quad copysign(Quad x, Quad sign) { return x.is_negative() == sign.is_negative() ? x : -x; }
// For a finite value other than zero.
inline int ilogb(Quad x) { return x.parts().exponent; }

// Exact or correctly rounded: math_exact.cpp.
Quad ldexp(Quad x, int power);
Quad trunc(Quad x);
Quad floor(Quad x);
Quad ceil(Quad x);
Quad nearbyint(Quad x);
Quad fmod(Quad x, Quad y);
Quad nextafter(Quad from, Quad to);
Quad sqrt(Quad x);

// Within one ulp: math_exponential.cpp.
Quad exp(Quad x);
Quad exp2(Quad x);
Quad expm1(Quad x);
Quad log(Quad x);
Quad log2(Quad x);
Quad log10(Quad x);
Quad log1p(Quad x);
Quad pow(Quad x, Quad y);

constexpr Quad kPi = Quad::from_bits(join_words(0x4000921fb54442d1, 0x8469898cc51701b8));

}  // namespace qt::math
