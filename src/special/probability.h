// Distribution functions and their inverses, for T = double or Quad. Each keeps its relative accuracy in both tails,
// and takes a time that is bounded whatever the shapes. An argument that is NaN or outside the domain gives NaN.
#pragma once

#include "number/quad.h"

namespace qt::special {

// The form in which a probability is returned or given.
struct Tail {
  bool upper = false;
  bool logarithm = false;
};

template <class T>
T normal_cdf(T x, Tail tail = {});
template <class T>
T normal_quantile(T p, Tail tail = {});
// exp(x^2) erfc(x).
template <class T>
T erfcx(T x);

// Shapes and degrees of freedom are positive and finite. Past either end of its support, a CDF is 0 or 1.

// The regularized incomplete gamma functions: P(a, x), and Q(a, x) as the upper tail.
template <class T>
T gamma_cdf(T a, T x, Tail tail = {});
template <class T>
T gamma_quantile(T a, T p, Tail tail = {});

// The regularized incomplete beta function I_x(a, b).
template <class T>
T beta_cdf(T a, T b, T x, Tail tail = {});
template <class T>
T beta_quantile(T a, T b, T p, Tail tail = {});

// These are incomplete beta functions too, whose argument is never rounded on the way.
template <class T>
T student_cdf(T df, T x, Tail tail = {});
template <class T>
T student_quantile(T df, T p, Tail tail = {});

// log B(a, b), for a and b from 0 to infinity.
template <class T>
T log_beta(T a, T b);
// log |n (n - 1) ... (n - k + 1) / k!|, for any n and a whole k.
template <class T>
T log_choose(T n, T k);

}  // namespace qt::special
