// What Stirling's formula leaves of log gamma: d(x) = lgamma(x) - (x - 1/2) log(x) + x - log(2 pi) / 2.
#pragma once

#include "number/quad.h"

namespace qt::math {

// x^order times that derivative of d, for x > 0. The power keeps it in range at every x. It is in math_gamma.cpp.
Quad stirling_remainder(int order, Quad x);
double stirling_remainder(int order, double x);

}  // namespace qt::math
