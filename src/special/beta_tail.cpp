// The incomplete beta function, by three methods. Where each is used, it needs at most a few hundred terms.
#include <array>

#include "special/beta.h"
#include "special/normal.h"

namespace qt::special {
namespace {

// No sum comes near this many terms.
constexpr int kMostBetaTerms = 2000;

template <class T>
struct FractionTerm {
  T numerator;
  T denominator;
};

// The terms of the beta function's fraction, in the form of DiDonato and Morris (1992). It takes the shortfall as
// given, and so does not cancel for large shapes.
template <class T>
struct BetaTerms {
  T a, x, bx;
  T distance;  // 1 + shortfall + m (2 - x), after term m.
  T inverse;   // 1 / (a + 2 m + 1).
  T weight;    // (a + m) times that.

  FractionTerm<T> next(int m) {
    const T shared = (bx - x * m) * m * inverse;
    const T numerator = weight * (bx + (a + (m - 1)) * x) * shared;
    inverse = 1 / (a + (2 * m + 1));
    weight = (a + m) * inverse;
    distance = distance + (2 - x);
    return {numerator, m + shared + weight * distance};
  }
  BetaTerms<double> estimate() const {
    return {a.estimate(), x.estimate(), bx.estimate(), distance.estimate(), inverse.estimate(), weight.estimate()};
  }
};

// Their limit for the upper tail of the gamma distribution, which is Legendre's fraction (DLMF 8.9.2).
template <class T>
struct GammaTerms {
  T shape;
  T excess;

  FractionTerm<T> next(int m) const { return {(shape - m) * m, excess + (2 * m + 1)}; }
  GammaTerms<double> estimate() const { return {shape.estimate(), excess.estimate()}; }
};

// The bits that rest_of_fraction() can be trusted for.
constexpr int kRestBits = 46;

// The part of a fraction from term m on, by Steed's method. It is not finite if a term is too large for a double.
template <class Terms>
double rest_of_fraction(Terms terms, int m) {
  const FractionTerm<double> first = terms.next(m);
  double ratio = 1 / first.denominator;
  double change = first.numerator * ratio;
  double sum = change;
  while (std::abs(change) > 0x1p-54 * std::abs(sum) && ++m < kMostBetaTerms) {
    const auto [numerator, denominator] = terms.next(m);
    const double carried = numerator * ratio;
    ratio = 1 / (denominator + carried);
    change *= -carried * ratio;
    sum += change;
  }
  return sum;
}

// 1 / (first + n1 / (d1 + n2 / (d2 + ...))), by Wallis's recurrences, which do not divide. About half of the terms only
// touch the last bits, and are left to doubles.
template <class Terms>
Wide evaluate_fraction(Wide first, Terms terms, int bits) {
  std::array<Wide, 2> top = {0, 1};
  std::array<Wide, 2> bottom = {1, first};
  Wide determinant = 1;
  for (int m = 1; m < kMostBetaTerms; ++m) {
    const auto [numerator, denominator] = terms.next(m);
    top = {top[1], denominator * top[1] + numerator * top[0]};
    bottom = {bottom[1], denominator * bottom[1] + numerator * bottom[0]};
    determinant = determinant * numerator;
    const int settled = bottom[1].exponent() + top[0].exponent() - determinant.exponent();
    if (settled > bits) break;
    if (settled <= bits - kRestBits) continue;
    const Quad rest = rest_of_fraction(terms.estimate(), m + 1);
    if (rest.is_finite()) return (top[1] + Wide(rest) * top[0]) / (bottom[1] + Wide(rest) * bottom[0]);
  }
  return top[1] / bottom[1];
}

}  // namespace

// Inlining all the arithmetic saves a fifth of the time.
[[gnu::flatten]] Wide Beta::continued_fraction(const Point& point) const {
  const Wide distance = point.shortfall + 1;
  if (a_.exponent() > boundless().exponent() / 2) {
    return evaluate_fraction(distance, GammaTerms<Wide>{b_, point.shortfall}, bits_);
  }
  const Wide inverse = 1 / (a_ + 1);
  const BetaTerms<Wide> terms = {a_, point.x, b_ * point.x, distance, inverse, a_ * inverse};
  return evaluate_fraction(terms.weight * distance, terms, bits_);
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
