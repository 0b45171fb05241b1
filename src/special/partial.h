// Special functions with their first and second derivatives in every argument, shapes and orders included.
//
// A derivative with no closed form is a central difference of high order, whose rounding errors fall in the spare bits
// of Wide. So its error is relative to the larger of itself and the function over the scale on which that varies.
#pragma once

#include <array>

#include "special/bessel.h"
#include "special/probability.h"

namespace qt::special {

// How often each argument is differentiated.
struct Orders {
  std::array<int, 3> each = {};

  int operator[](size_t argument) const { return each[argument]; }
  int total() const { return each[0] + each[1] + each[2]; }
  Orders raised(size_t argument) const {
    Orders result = *this;
    ++result.each[argument];
    return result;
  }
};

constexpr int kMostDerivatives = 2;

// A request for a value or a derivative. A function ignores the arguments that it does not name.
struct Partial {
  std::array<Quad, 3> at;
  Orders orders;
  bool is_quad;  // Otherwise a double's digits will do.
};

// Of the order, and x.
Quad bessel_partial(Bessel kind, const Partial& request);
// Of s alone, and of s and q.
Quad riemann_partial(const Partial& request);
Quad hurwitz_partial(const Partial& request);
// Of x.
Quad erfcx_partial(const Partial& request);
// The derivative of normal_cdf().
Quad standard_density(Quad x);

// Their parameters come first: the shape and the rate, the two shapes, or the degrees of freedom. The third argument is
// the point or the probability. A gamma quantile has rate 1.
enum class Law { gamma, beta, student };
Quad cdf_partial(Law law, Tail tail, const Partial& request);
Quad quantile_partial(Law law, Tail tail, const Partial& request);

}  // namespace qt::special
