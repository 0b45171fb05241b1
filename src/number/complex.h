// Complex numbers over float, double and Quad, with the real part first. std::complex promises nothing for a class of
// ours. The functions of one argument also take a real number, so that one algorithm serves both kinds.
#pragma once

#include <algorithm>
#include <type_traits>

#include "number/math.h"

namespace qt {

template <class T>
struct Complex {
  T re;
  T im;

  Complex() = default;
  Complex(T real, T imaginary = T{}) : re(real), im(imaginary) {}

  // These are the plain formulas, as in BLAS.
  friend Complex operator-(Complex a) { return {-a.re, -a.im}; }
  friend Complex operator+(Complex a, Complex b) { return {a.re + b.re, a.im + b.im}; }
  friend Complex operator-(Complex a, Complex b) { return {a.re - b.re, a.im - b.im}; }
  friend Complex operator*(Complex a, Complex b) { return {a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re}; }
  friend Complex operator*(Complex a, T b) { return {a.re * b, a.im * b}; }
  friend Complex operator*(T a, Complex b) { return b * a; }
  friend Complex operator/(Complex a, T b) { return {a.re / b, a.im / b}; }
  // Smith's method, which squares nothing.
  friend Complex operator/(Complex a, Complex b) {
    if (math::abs(b.re) < math::abs(b.im)) return Complex{a.im, -a.re} / Complex{b.im, -b.re};
    if (b.im == T{}) return a / b.re;
    const T ratio = b.im / b.re;
    return Complex{a.re + a.im * ratio, a.im - a.re * ratio} / (b.re + b.im * ratio);
  }
  friend bool operator==(Complex a, Complex b) { return a.re == b.re && a.im == b.im; }
  friend bool operator!=(Complex a, Complex b) { return !(a == b); }

  template <class U>
  Complex& operator+=(U b) {
    return *this = *this + b;
  }
  template <class U>
  Complex& operator-=(U b) {
    return *this = *this - b;
  }
  template <class U>
  Complex& operator*=(U b) {
    return *this = *this * b;
  }
  template <class U>
  Complex& operator/=(U b) {
    return *this = *this / b;
  }
};

template <class T>
inline constexpr bool kIsComplex = false;
template <class T>
inline constexpr bool kIsComplex<Complex<T>> = true;

namespace math {

template <class T>
T real(T x) {
  return x;
}
template <class T>
T real(Complex<T> z) {
  return z.re;
}
template <class T>
T imag(T) {
  return T{};
}
template <class T>
T imag(Complex<T> z) {
  return z.im;
}
template <class T>
T conj(T x) {
  return x;
}
template <class T>
Complex<T> conj(Complex<T> z) {
  return {z.re, -z.im};
}

template <class T>
T abs(Complex<T> z) {
  return hypot(z.re, z.im);
}
// Within a factor of 1.5 of the modulus, and far cheaper.
template <class T>
T larger_part(Complex<T> z) {
  return std::max(abs(z.re), abs(z.im));
}
template <class T>
T larger_part(T x) {
  return abs(x);
}
template <class T>
bool isfinite(Complex<T> z) {
  return isfinite(z.re) && isfinite(z.im);
}
template <class T>
bool isinf(Complex<T> z) {
  return isinf(z.re) || isinf(z.im);
}
template <class T>
bool isnan(Complex<T> z) {
  return isnan(z.re) || isnan(z.im);
}
template <class T>
Complex<T> ldexp(Complex<T> z, int power) {
  return {ldexp(z.re, power), ldexp(z.im, power)};
}

}  // namespace math

// The type of a number's parts.
template <class T>
using RealOf = decltype(math::real(std::declval<T>()));

}  // namespace qt
