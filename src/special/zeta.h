// The zeta functions, and relatives of gamma, for T = double or Quad. The time is bounded whatever the arguments.
#pragma once

#include "number/wide.h"

namespace qt::special {

// Riemann's, on the whole line.
template <class T>
T zeta(T s);
// Hurwitz's: the sum of (q + k)^-s from k = 0. It is NaN where that diverges or is not real, and infinite at a pole.
template <class T>
T zeta(T s, T q);
// The order is at least 0, which gives digamma.
template <class T>
T polygamma(int64_t order, T x);
// polygamma(order, x + step) - polygamma(order, x). Where both points are positive, it does not cancel.
template <class T>
T polygamma_change(int order, T x, T step);
// log_choose(), and for a k that is not whole, its form in gamma functions if their arguments are positive.
template <class T>
T log_binomial(T n, T k);

// Before rounding, for q > 0 and s other than 1. Unless q is 1, s must be at least 0.
Wide wide_zeta(Wide s, Wide q);

}  // namespace qt::special
