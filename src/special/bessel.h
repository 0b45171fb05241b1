// Bessel's functions of real order. The time is bounded whatever the order and the argument.
//
// Results are within an ulp or two up to orders of a few thousand. Past that, the relative error is about the order
// times 2^-124, far under the effect of rounding the argument. Where J and Y oscillate, and where the two terms of a
// negative order cancel, the error is relative to the amplitude.
#pragma once

#include "number/wide.h"

namespace qt::special {

// The scaled kinds are exp(-|x|) I and exp(x) K.
enum class Bessel { i, scaled_i, j, k, scaled_k, y };

// For T = double or Quad. Below zero, only I and J of whole order are real, and the others give NaN.
template <class T>
T bessel(Bessel kind, T order, T x);

// The same before rounding, for x >= 0. For J and Y, x must be a Quad. Far outside the range of Quad, the result is
// only huge or tiny.
Wide wide_bessel(Bessel kind, Wide order, Wide x);

}  // namespace qt::special
