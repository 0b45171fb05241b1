// The incomplete beta function, by three methods. Where each is used, it needs at most a few hundred terms.
#include <array>

#include "special/beta.h"
#include "special/normal.h"

namespace qt::special {
namespace {

// No sum comes near this many terms.
constexpr int kMostBetaTerms = 2000;

// first + n1 / (d1 + n2 / (d2 + ...)), by Wallis's recurrences, which do not divide.
class Convergents {
 public:
  explicit Convergents(Wide first) : top_{1, first} {}

  // Returns whether the fraction has now settled to that many bits.
  bool extend(Wide numerator, Wide denominator, int bits) {
    top_ = {top_[1], denominator * top_[1] + numerator * top_[0]};
    bottom_ = {bottom_[1], denominator * bottom_[1] + numerator * bottom_[0]};
    determinant_ = determinant_ * numerator;
    return determinant_.exponent() < top_[1].exponent() + bottom_[0].exponent() - bits;
  }

  Wide reciprocal() const { return bottom_[1] / top_[1]; }

 private:
  std::array<Wide, 2> top_;
  std::array<Wide, 2> bottom_ = {0, 1};
  Wide determinant_ = 1;
};

// Legendre's fraction for the upper incomplete gamma function (DLMF 8.9.2), at x = a + excess.
Wide legendre_fraction(Wide a, Wide excess, int bits) {
  Convergents fraction(excess + 1);
  for (int m = 1; m < kMostBetaTerms; ++m) {
    if (fraction.extend((a - m) * m, excess + (2 * m + 1), bits)) break;
  }
  return fraction.reciprocal();
}

}  // namespace

// The form of DiDonato and Morris (1992), which takes the shortfall as given, and so does not cancel for large shapes.
Wide Beta::continued_fraction(const Point& point) const {
  if (a_.exponent() > boundless().exponent() / 2) return legendre_fraction(b_, point.shortfall, bits_);
  const Wide total = a_ + b_;
  const Wide stride = 1 + point.y;
  Wide distance = point.shortfall + 1;
  Wide inverse = 1 / (a_ + 1);
  Wide weight = a_ * inverse;
  Convergents fraction(weight * distance);
  for (int m = 1; m < kMostBetaTerms; ++m) {
    const Wide shared = (b_ - m) * point.x * m * inverse;
    const Wide numerator = weight * (total + (m - 1)) * point.x * shared;
    inverse = 1 / (a_ + (2 * m + 1));
    weight = (a_ + m) * inverse;
    distance = distance + stride;
    if (fraction.extend(numerator, m + shared + weight * distance, bits_)) break;
  }
  return fraction.reciprocal();
}

// Temme's method. Let w be the standardized distance below the mean, and z^2 / 2 the deviance. Then the tail is the
// integral of the normal density times z / w, whose power series follows from w w' = z (1 + skew w - w^2 / (a + b)).
Wide Beta::uniform_expansion(Wide z) const {
  constexpr int most_terms = 64;
  const Wide inverse_total = 1 / (a_ + b_);
  const Wide spread = square_root(1 / a_ + 1 / b_);
  const Wide skew = (a_ - b_) * inverse_total * spread;
  // The coefficients of w / z, of its square, and of its reciprocal.
  std::array<Wide, most_terms> ratio = {1};
  std::array<Wide, most_terms> square = {1};
  std::array<Wide, most_terms> reciprocal = {1};
  // The integrals of z^(n - 1) and z^n over the tail, relative to the density.
  std::array<Wide, 2> moments = {mills_ratio(z), 1};
  Wide power = 1;
  Wide sum = moments[0];
  for (int n = 1, negligible = 0; n < most_terms && negligible < 2; ++n) {
    square[n] = (skew * ratio[n - 1] - (n > 1 ? inverse_total * square[n - 2] : 0)).scaled(1) / (n + 2);
    Wide inner = n % 2 == 0 ? (ratio[n / 2] * ratio[n / 2]).scaled(-1) : 0;
    for (int j = 1; 2 * j < n; ++j) inner = inner + ratio[j] * ratio[n - j];
    ratio[n] = square[n].scaled(-1) - inner;
    for (int j = 1; j <= n; ++j) reciprocal[n] = reciprocal[n] - ratio[j] * reciprocal[n - j];
    const Wide term = reciprocal[n] * moments[1];
    sum = sum + term;
    negligible = term.exponent() < sum.exponent() - bits_ ? negligible + 1 : 0;
    power = power * z;
    moments = {moments[1], power + moments[0] * n};
  }
  return sum * spread;
}

// The lower tail is x^a / (a B(a, b)) times 1 + a * sum (DLMF 8.17.7). Its logarithm is kept accurate relative to a,
// so that the upper tail has its digits however small a is.
Probability Beta::small_shape_tail(const Point& point) const {
  Wide sum = 0;
  Wide term = 1;
  for (int n = 1; n < kMostBetaTerms && term.exponent() > sum.exponent() - bits_; ++n) {
    term = term * (n - b_) * point.x / n;
    sum = sum + term / (a_ + n);
  }
  const Wide logarithm = a_ * math::log(b_ * point.x) + math::log_gamma_growth(b_, a_) - math::log_gamma_growth(1, a_) +
                         math::log1p(a_ * sum);
  if (logarithm.exponent() >= -1) return {{1, logarithm}, false};
  return {{-math::expm1(logarithm)}, true};
}

Probability Beta::tail(const Point& point, const Factored& kernel) const {
  if (is_less(point.y, point.x)) {
    return mirrored().tail(point.mirrored(), kernel).mirrored();
  }
  // Near the mean, the fraction's length grows with the shapes.
  constexpr int large_shape = 200;
  constexpr int near_deviance = 18;
  if (is_less(large_shape, a_) && is_less(large_shape, b_)) {
    const Wide distance = deviance(point);
    if (is_less(distance, near_deviance)) {
      const bool upper = point.shortfall.is_negative();
      return {kernel * (upper ? mirrored() : *this).uniform_expansion(square_root(distance.scaled(1))), upper};
    }
  }
  // The fraction in the smaller of x and y is the shorter, so it serves a little past the mean.
  if (is_less(point.shortfall, -2)) return {kernel * mirrored().continued_fraction(point.mirrored()), true};
  if (a_.exponent() < -2) return small_shape_tail(point);
  return {kernel * continued_fraction(point), false};
}

}  // namespace qt::special
