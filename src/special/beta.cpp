// The density is its peak times exp(-deviance), in which nothing cancels however large the shapes (Loader, 2000).
#include "special/beta.h"

#include "number/series.h"

namespace qt::special {
namespace {

// a^a exp(-a) / gamma(a).
Factored gamma_peak(Wide a) {
  static const Wide inverse_root_two_pi = 1 / square_root(math::wide_pi().scaled(1));
  Wide shifted = a;
  Wide product = inverse_root_two_pi;
  int steps = 0;
  for (; is_less(shifted, math::kStirlingStart); shifted = a + ++steps) product = product * shifted;
  const Factored stirling = {product * square_root(shifted), -math::stirling_series(shifted)};
  if (steps == 0) return stirling;
  // A whole power has a smaller error as a product than in the exponent.
  Wide power = 1;
  for (int bit = 16; bit > 0; bit /= 2) power = (steps & bit) != 0 ? power * power * shifted : power * power;
  return stirling * Factored{1 / power, a * math::log(a / shifted) + steps};
}

bool is_same(Wide a, Wide b) { return (a - b).is_zero(); }

// The elements of a vector mostly have the same shapes, and the peak costs as much as all the rest.
Factored beta_peak(Wide a, Wide b) {
  thread_local struct {
    Wide a, b;
    Factored peak;
  } last;
  if (!is_same(a, last.a) || !is_same(b, last.b)) {
    const Wide total = a + b;
    last = {a, b, is_same(total, b) ? gamma_peak(a) : gamma_peak(a) * gamma_peak(b) / gamma_peak(total)};
  }
  return last.peak;
}

}  // namespace

Wide poisson_deviance(Wide count, Wide mean, Wide excess) {
  const Wide v = excess / (count + mean);
  if (v.exponent() < -128) return v * excess;
  if (v.exponent() >= -3) return excess - count * math::log(mean / count);
  // The logarithm is 2 atanh(v).
  static const Series<21> rest_of_atanh([](int n) { return Wide(1) / (2 * n + 3); });
  return v * (excess - (count * v * v * rest_of_atanh(v * v)).scaled(1));
}

Beta::Beta(Wide a, Wide b, int bits) : a_(a), b_(b), bits_(bits), peak_(beta_peak(a, b)) {}

Beta Beta::mirrored() const {
  Beta result = *this;
  std::swap(result.a_, result.b_);
  return result;
}

// The shortfall is a - (a + b) x, with the rounding errors of the sum and the product put back.
Beta::Point Beta::at(Wide x) const {
  const auto [small, large] = std::minmax(a_, b_, Wide::smaller_magnitude);
  const Wide total = large + small;
  const auto [head, rest] = split_product(total, x);
  return {x, 1 - x, a_ - head - rest - (small - (total - large)) * x};
}

Beta::Point Beta::at_odds(Wide numerator, Wide denominator) const {
  const Wide scale = 1 / (a_ * numerator + b_ * denominator);
  return {a_ * numerator * scale, b_ * denominator * scale, a_ * b_ * (denominator - numerator) * scale};
}

Wide Beta::deviance(const Point& point) const {
  const Wide total = a_ + b_;
  return poisson_deviance(a_, total * point.x, -point.shortfall) +
         poisson_deviance(b_, total * point.y, point.shortfall);
}

Factored Beta::kernel(const Point& point) const { return {peak_.factor, peak_.exponent - deviance(point)}; }

Factored Beta::complete() const {
  if (is_same(a_, 1) || is_same(b_, 1)) return {1 / (a_ * b_)};
  return Factored{1, -(a_ * math::log1p(b_ / a_) + b_ * math::log1p(a_ / b_))} / peak_;
}

Factored binomial_coefficient(Quad n, Quad k) {
  // Every whole coefficient that a Quad holds exactly has fewer factors than this.
  constexpr int most_factors = 64;
  const Quad nearest = math::nearbyint(n);
  if (n >= 0 && n == nearest) k = std::min(k, n - k);
  if (k < 0) return {0};
  const Wide top(n);
  const Wide count(k);
  const Wide sign = math::fmod(k, 2) == 0 ? 1 : -1;
  if (n == -1) return {sign};
  if (k <= most_factors) {
    Wide falling = 1;
    Wide factorial = 1;
    for (int j = 0; j < k; ++j) {
      falling = falling * (top - j);
      factorial = factorial * (j + 1);
    }
    return {falling / factorial};
  }
  if (n < 0) return Factored{sign / count} / Beta(-top, count).complete();
  if (is_less(count - top, 1)) return Factored{1 / count} / Beta(top - count + 1, count).complete();
  const Wide sine = math::sin_pi(Wide(n - nearest)) * (math::fmod(nearest, 2) == 0 ? 1 : -1);
  return Beta(top + 1, count - top).complete() * (-sign * sine / math::wide_pi());
}

}  // namespace qt::special
