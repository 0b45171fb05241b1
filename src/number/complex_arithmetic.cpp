#include "number/complex_arithmetic.h"

#include <algorithm>
#include <limits>

namespace qt::math {
namespace {

// The finite number fraction * 2^exponent, whose range has no end.
template <class T>
struct Unbounded {
  // Far below any other exponent, and far from the end of int.
  static constexpr int kOfZero = -(1 << 20);

  Unbounded(T value, int power = 0)
      : fraction(value == 0 ? value : ldexp(value, -ilogb(value))),
        exponent(value == 0 ? kOfZero : power + ilogb(value)) {}

  T value() const { return ldexp(fraction, exponent); }

  friend Unbounded operator-(Unbounded a) { return {-a.fraction, a.exponent}; }
  friend Unbounded operator+(Unbounded a, Unbounded b) {
    const int top = std::max(a.exponent, b.exponent);
    return {ldexp(a.fraction, a.exponent - top) + ldexp(b.fraction, b.exponent - top), top};
  }
  friend Unbounded operator-(Unbounded a, Unbounded b) { return a + -b; }
  friend Unbounded operator*(Unbounded a, Unbounded b) { return {a.fraction * b.fraction, a.exponent + b.exponent}; }
  friend Unbounded operator/(Unbounded a, Unbounded b) { return {a.fraction / b.fraction, a.exponent - b.exponent}; }

  T fraction;
  int exponent;
};

template <class T>
Complex<Unbounded<T>> unbounded(Complex<T> z) {
  return {z.re, z.im};
}

template <class T>
Complex<T> bounded(Complex<Unbounded<T>> z) {
  return {z.re.value(), z.im.value()};
}

// The direction of an infinite number. Of any other, NaN parts become zero.
template <class T>
Complex<T> heading(Complex<T> z) {
  const auto part = [&](T x) { return isinf(x) ? copysign(T(1), x) : isinf(z) || isnan(x) ? copysign(T(0), x) : x; };
  return {part(z.re), part(z.im)};
}

template <class T>
T infinity() {
  return T(std::numeric_limits<float>::infinity());
}

}  // namespace

template <class T>
Complex<T> rare_product(Complex<T> a, Complex<T> b) {
  const Complex<T> plain = a * b;
  if (isfinite(a) && isfinite(b)) return bounded(unbounded(a) * unbounded(b));
  if (isnan(plain.re) && isnan(plain.im) && (isinf(a) || isinf(b))) return heading(a) * heading(b) * infinity<T>();
  return plain;
}

template <class T>
Complex<T> rare_quotient(Complex<T> a, Complex<T> b) {
  if (b.im == 0 && isfinite(b.re)) return a / b.re;
  if (b.re == 0 && isfinite(b.im)) return Complex<T>(a.im, -a.re) / b.im;
  if (isfinite(a) && isfinite(b)) return bounded(by_conjugate(unbounded(a), unbounded(b)));
  if (isinf(a) && isfinite(b)) return heading(a) * conj(b) * infinity<T>();
  if (isfinite(a) && isinf(b)) {
    const Complex<T> direction = a * conj(heading(b));
    return {copysign(T(0), direction.re), copysign(T(0), direction.im)};
  }
  return by_conjugate(a, b);
}

template <class T>
Complex<T> product_over(Complex<T> a, Complex<T> b, Complex<T> c) {
  const bool plain = is_midrange(a) && is_midrange(b) && is_midrange(c);
  if (plain || !isfinite(a) || !isfinite(b) || !isfinite(c) || c == T(0)) return product(quotient(a, c), b);
  return bounded(by_conjugate(unbounded(a) * unbounded(b), unbounded(c)));
}

template Complex<float> rare_product(Complex<float>, Complex<float>);
template Complex<double> rare_product(Complex<double>, Complex<double>);
template Complex<Quad> rare_product(Complex<Quad>, Complex<Quad>);
template Complex<float> rare_quotient(Complex<float>, Complex<float>);
template Complex<double> rare_quotient(Complex<double>, Complex<double>);
template Complex<Quad> rare_quotient(Complex<Quad>, Complex<Quad>);
template Complex<float> product_over(Complex<float>, Complex<float>, Complex<float>);
template Complex<double> product_over(Complex<double>, Complex<double>, Complex<double>);
template Complex<Quad> product_over(Complex<Quad>, Complex<Quad>, Complex<Quad>);

}  // namespace qt::math
