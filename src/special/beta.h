// The beta distribution, before rounding. The gamma, t, F, binomial and Poisson distributions are all cases of it,
// since a shape may be boundless().
#pragma once

#include "special/factored.h"

namespace qt::special {

class Beta {
 public:
  // A place strictly inside (0, 1). Each member is accurate relative to itself, so none follows from another.
  struct Point {
    Wide x;
    Wide y;          // 1 - x.
    Wide shortfall;  // a y - b x, which is a + b times the distance below the mean.

    Point mirrored() const { return {y, x, -shortfall}; }
  };

  // Shapes are positive. Series stop once they have that many bits.
  Beta(Wide a, Wide b, int bits = kAllBits);
  // At at_odds(x, a), it is the gamma distribution at x.
  static Beta gamma(Wide a, int bits = kAllBits) { return {a, boundless(), bits}; }

  Point at(Wide x) const;
  // Where the odds x / y are numerator / denominator times those at the mean. That ratio has Fisher's F distribution.
  Point at_odds(Wide numerator, Wide denominator = 1) const;

  // B(a, b).
  Factored complete() const;
  // x^a y^b / B(a, b), the density of the logarithm of the odds.
  Factored kernel(const Point& point) const;
  Probability tail(const Point& point) const { return tail(point, kernel(point)); }
  // The ratio for at_odds() that has this tail. It is 0 or boundless() if the tail is empty.
  Wide odds_of(const Probability& p) const;

  static constexpr int kAllBits = 122;

 private:
  Beta mirrored() const;
  Probability tail(const Point& point, const Factored& kernel) const;
  Wide deviance(const Point& point) const;

  // These are in beta_tail.cpp. The first two give the lower tail over the kernel.
  Wide continued_fraction(const Point& point) const;
  Wide uniform_expansion(Wide z) const;
  Probability small_shape_tail(const Point& point) const;

  // This is in beta_inverse.cpp.
  Wide first_odds(const Probability& p) const;

  Wide a_;
  Wide b_;
  int bits_;
  Factored peak_;  // The kernel at the mean.
};

// count * log(count / mean) + mean - count, where the mean is count + excess.
Wide poisson_deviance(Wide count, Wide mean, Wide excess);

// n (n - 1) ... (n - k + 1) / k!, for a finite n and a whole k.
Factored binomial_coefficient(Quad n, Quad k);

}  // namespace qt::special
