// Products and quotients of complex numbers that overflow or underflow only where the result does, and that treat
// infinities as C's annex G does: a number with an infinite part is infinite, even if its other part is NaN.
#pragma once

#include "number/complex.h"

namespace qt::math {

// Whether products of four such parts stay in range.
template <class T>
bool is_midrange(Complex<T> z) {
  static const T limit = std::is_same_v<T, float> ? T(0x1p25F) : T(0x1p200);
  static const T least = std::is_same_v<T, float> ? T(0x1p-25F) : T(0x1p-200);
  const auto is_inside = [](T x) { return x < limit && (x > least || x == T{}); };
  return is_inside(abs(z.re)) && is_inside(abs(z.im));
}

// The plain formula for a / b.
template <class T>
Complex<T> by_conjugate(Complex<T> a, Complex<T> b) {
  return (a * conj(b)) / (b.re * b.re + b.im * b.im);
}

// Whether quotient() takes that formula. A divisor on an axis needs fewer roundings.
template <class T>
bool is_plain_quotient(Complex<T> a, Complex<T> b) {
  return is_midrange(a) && is_midrange(b) && b.re != T{} && b.im != T{};
}

// For the other cases. Each is compiled for float, double and Quad.
template <class T>
Complex<T> rare_product(Complex<T> a, Complex<T> b);
template <class T>
Complex<T> rare_quotient(Complex<T> a, Complex<T> b);

template <class T>
Complex<T> product(Complex<T> a, Complex<T> b) {
  const Complex<T> plain = a * b;
  return isfinite(plain) ? plain : rare_product(a, b);
}

template <class T>
Complex<T> quotient(Complex<T> a, Complex<T> b) {
  return is_plain_quotient(a, b) ? by_conjugate(a, b) : rare_quotient(a, b);
}

// a * b / c.
template <class T>
Complex<T> product_over(Complex<T> a, Complex<T> b, Complex<T> c);

}  // namespace qt::math
