// Mathematical functions under one name for float, double and Quad, so that a kernel is written
// once. Special values follow C's annex F.
#pragma once

#include <cmath>
#include <cstdint>

#include "number/quad.h"

namespace qt::math {

using std::abs, std::copysign, std::ilogb, std::isfinite, std::isinf, std::isnan, std::ldexp, std::signbit;
using std::ceil, std::floor, std::fmod, std::nearbyint, std::nextafter, std::sqrt, std::trunc;
using std::exp, std::exp2, std::expm1, std::log, std::log10, std::log1p, std::log2, std::pow;

using std::acos, std::asin, std::atan, std::atan2, std::cos, std::hypot, std::sin, std::tan;
using std::acosh, std::asinh, std::atanh, std::cosh, std::sinh, std::tanh;
using std::erf, std::erfc, std::tgamma;

// The C library's, for use on several threads.
float lgamma(float x);
double lgamma(double x);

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

// Correctly rounded, as rounding.h explains: math_roots.cpp.
Quad sqrt(Quad x);
Quad rsqrt(Quad x);
Quad hypot(Quad x, Quad y);
inline float rsqrt(float x) { return 1 / sqrt(x); }
inline double rsqrt(double x) { return 1 / sqrt(x); }

// Correctly rounded: math_exponential.cpp.
Quad exp(Quad x);
Quad exp2(Quad x);
Quad expm1(Quad x);
Quad log(Quad x);
Quad log2(Quad x);
Quad log10(Quad x);
Quad log1p(Quad x);
Quad pow(Quad x, Quad y);

// Correctly rounded: math_trigonometric.cpp.
Quad sin(Quad x);
Quad cos(Quad x);
Quad tan(Quad x);
Quad asin(Quad x);
Quad acos(Quad x);
Quad atan(Quad x);
Quad atan2(Quad y, Quad x);

// Correctly rounded, but for logaddexp: math_hyperbolic.cpp.
Quad sinh(Quad x);
Quad cosh(Quad x);
Quad tanh(Quad x);
Quad asinh(Quad x);
Quad acosh(Quad x);
Quad atanh(Quad x);
Quad sigmoid(Quad x);
Quad logit(Quad x);
Quad logaddexp(Quad x, Quad y);
double sigmoid(double x);
double logit(double x);
double logaddexp(double x, double y);

// Within a few ulp, away from their zeros: math_error.cpp and math_gamma.cpp.
Quad erf(Quad x);
Quad erfc(Quad x);
Quad erfinv(Quad y);
double erfinv(double y);
Quad lgamma(Quad x);
Quad tgamma(Quad x);
// Order 0 is digamma.
Quad polygamma(int order, Quad x);
double polygamma(int order, double x);

constexpr Quad kPi = Quad::from_bits(join_words(0x4000921fb54442d1, 0x8469898cc51701b8));

}  // namespace qt::math
