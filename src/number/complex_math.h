// The elementary functions of a Complex<float>, Complex<double> or Complex<Quad>. Branch cuts, signed zeros and special
// values follow C's annex G, and no step overflows or underflows unless the result does.
//
// Each part of a result is within a few ulp in double, and within one in float and Quad. The exceptions are pow() and
// exp2(), whose error is that small beside the modulus, and the real parts of expm1() and sigmoid() in Quad, which
// lose digits very near the curves on which they vanish.
#pragma once

#include "number/complex.h"

namespace qt::math {

// complex_math.cpp
template <class T>
Complex<T> sqrt(Complex<T> z);
template <class T>
Complex<T> rsqrt(Complex<T> z);
template <class T>
Complex<T> reciprocal(Complex<T> z);
// z / |z|, and zero at zero.
template <class T>
Complex<T> sgn(Complex<T> z);
// Whole powers up to 4096 are multiplied out, so that they are exact where the result can be.
template <class T>
Complex<T> pow(Complex<T> z, Complex<T> w);

// complex_math_exponential.cpp
template <class T>
Complex<T> exp(Complex<T> z);
template <class T>
Complex<T> exp2(Complex<T> z);
template <class T>
Complex<T> expm1(Complex<T> z);
template <class T>
Complex<T> sinh(Complex<T> z);
template <class T>
Complex<T> cosh(Complex<T> z);
template <class T>
Complex<T> tanh(Complex<T> z);
template <class T>
Complex<T> sigmoid(Complex<T> z);

// complex_math_logarithmic.cpp
template <class T>
Complex<T> log(Complex<T> z);
template <class T>
Complex<T> log2(Complex<T> z);
template <class T>
Complex<T> log10(Complex<T> z);
template <class T>
Complex<T> log1p(Complex<T> z);
template <class T>
Complex<T> asin(Complex<T> z);
template <class T>
Complex<T> acos(Complex<T> z);
template <class T>
Complex<T> atanh(Complex<T> z);

// Unlike a product with i, these keep infinities and the signs of zeros.
template <class T>
Complex<T> times_i(Complex<T> z) {
  return {-z.im, z.re};
}
template <class T>
Complex<T> over_i(Complex<T> z) {
  return {z.im, -z.re};
}

template <class T>
Complex<T> sin(Complex<T> z) {
  return over_i(sinh(times_i(z)));
}
template <class T>
Complex<T> cos(Complex<T> z) {
  return cosh(times_i(z));
}
template <class T>
Complex<T> tan(Complex<T> z) {
  return over_i(tanh(times_i(z)));
}
template <class T>
Complex<T> atan(Complex<T> z) {
  return over_i(atanh(times_i(z)));
}
template <class T>
Complex<T> asinh(Complex<T> z) {
  return over_i(asin(times_i(z)));
}
template <class T>
Complex<T> acosh(Complex<T> z) {
  const Complex<T> turned = acos(z);
  return {abs(turned.im), copysign(turned.re, z.im)};
}

// In [-pi, pi].
template <class T>
T angle(Complex<T> z) {
  return atan2(z.im, z.re);
}

// At an angle of zero, an infinite radius gives a real number.
template <class T>
Complex<T> polar(T radius, T angle) {
  return {radius * cos(angle), angle == T{} && isinf(radius) ? copysign(T{}, radius) * angle : radius * sin(angle)};
}

}  // namespace qt::math
