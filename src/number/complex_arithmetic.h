// Products and quotients of complex numbers that overflow or underflow only where the result does, and that treat
// infinities as C's annex G does: a number with an infinite part is infinite, even if its other part is NaN.
#pragma once

#include "number/complex.h"

namespace qt::math {

// Each is compiled for float, double and Quad.
template <class T>
Complex<T> product(Complex<T> a, Complex<T> b);
template <class T>
Complex<T> quotient(Complex<T> a, Complex<T> b);
// a * b / c.
template <class T>
Complex<T> product_over(Complex<T> a, Complex<T> b, Complex<T> c);

}  // namespace qt::math
