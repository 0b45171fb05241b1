// The gamma function and its logarithmic derivatives: shift the argument up, then use the asymptotic
// series (DLMF 5.11 and 25.11.43). T is Wide or double.
#include <array>
#include <limits>

#include "number/math.h"
#include "number/math_stirling.h"
#include "number/math_wide.h"

namespace qt::math {
namespace {

constexpr int kMostTerms = 23;
// From this argument on, this many terms reach the precision of T.
template <class T>
constexpr int kLarge = std::is_same_v<T, Wide> ? kStirlingStart : 10;
template <class T>
constexpr int kTerms = std::is_same_v<T, Wide> ? kMostTerms : 9;

double estimate(double x) { return x; }
double estimate(Wide x) { return x.estimate(); }

// B(2), B(4), ..., from the tangent numbers, whose recurrence only adds (Brent and Harvey, 2011).
template <class T>
const std::array<T, kMostTerms>& bernoulli() {
  static const auto numbers = [] {
    std::array<Wide, kMostTerms> tangent = {1};
    for (int k = 1; k < kMostTerms; ++k) tangent[k] = tangent[k - 1] * k;
    for (int k = 1; k < kMostTerms; ++k) {
      for (int j = k; j < kMostTerms; ++j) tangent[j] = tangent[j - 1] * (j - k) + tangent[j] * (j - k + 2);
    }
    std::array<T, kMostTerms> result{};
    for (int k = 1; k <= kMostTerms; ++k) {
      const Wide number = (tangent[k - 1] * (2 * k) / (Wide(1).scaled(2 * k) - 1)).scaled(-2 * k).with_sign(k % 2 == 0);
      if constexpr (std::is_same_v<T, Wide>)
        result[k - 1] = number;
      else
        result[k - 1] = static_cast<double>(number.rounded());
    }
    return result;
  }();
  return numbers;
}

template <class T>
T inverse_power(T x, int count) {
  const T inverse = 1 / x;
  T result = inverse;
  for (int i = 1; i < count; ++i) result = result * inverse;
  return result;
}

// Hurwitz's zeta function, for s >= 2 and x > 0. For s = 1 it is -digamma(x).
template <class T>
T zeta(int s, T x) {
  T sum = 0;
  for (; estimate(x) < kLarge<T> + s; x = x + 1) sum = sum + inverse_power(x, s);
  const T power = inverse_power(x, s);
  const T inverse_square = inverse_power(x, 2);
  T series = 0;
  T weight = power * s / (x * 2);
  for (int k = 1; k <= kTerms<T>; ++k) {
    series = series + bernoulli<T>()[k - 1] * weight;
    weight = weight * inverse_square * ((s + 2 * k - 1) * (s + 2 * k)) / ((2 * k + 1) * (2 * k + 2));
  }
  return sum + (series + power / 2) + (s == 1 ? -log(x) : inverse_power(x, s - 1) / (s - 1));
}

// Below zero, the sum over all whole shifts of x depends only on its distance from a whole number.
template <class T>
T zeta_anywhere(int s, T x, T fraction) {
  if (!signbit(estimate(x))) return zeta(s, x);
  const T sign = s % 2 == 0 ? 1 : -1;
  const bool above = !signbit(estimate(fraction));
  const T distance = above ? fraction : -fraction;
  const T both_ways = zeta(s, distance) + sign * zeta(s, 1 - distance);
  return (above ? both_ways : sign * both_ways) - sign * zeta(s, 1 - x);
}

template <class T, class Real>
Real polygamma_in(int order, Real x) {
  constexpr Real infinity = std::numeric_limits<Real>::infinity();
  constexpr Real nan = std::numeric_limits<Real>::quiet_NaN();
  if (isnan(x) || x == -infinity) return nan;
  if (x == infinity) return order == 0 ? x : 0;
  const Real fraction = x - nearbyint(x);
  if (x <= 0 && fraction == 0) return order % 2 != 0 ? infinity : x == 0 ? copysign(infinity, -x) : nan;
  T result = zeta_anywhere(order + 1, T(x), T(fraction)) * (order % 2 == 0 ? -1 : 1);
  for (int factor = 2; factor <= order; ++factor) result = result * factor;
  if constexpr (std::is_same_v<T, Wide>)
    return result.rounded();
  else
    return result;
}

// log gamma(1 + z), for |z| < 1/16, with no cancellation at the zero (DLMF 5.7.3).
Wide log_gamma_near_one(Wide z) {
  constexpr int terms = 32;
  static const auto coefficients = [] {
    std::array<Wide, terms> result;
    for (int k = 1; k <= terms; ++k) result[k - 1] = zeta<Wide>(k, 1) / k;
    return result;
  }();
  Wide sum = 0;
  for (int k = terms - 1; k >= 0; --k) sum = -z * (sum + coefficients[k]);
  return sum;
}

// x^order times that derivative of d(x) - d(x + 1), which is (x + 1/2) log(1 + 1/x) - 1.
template <class T>
T stirling_step(int order, T x) {
  const T ratio = x / (x + 1);
  if (order < 2) {
    const T log_ratio = estimate(x) < 1 ? log1p(x) - log(x) : log1p(1 / x);
    return x * log_ratio + (order == 0 ? log_ratio / 2 - 1 : -(ratio + 1) / 2);
  }
  T power = ratio;
  T factor = order % 2 == 0 ? 1 : -1;
  for (int i = 1; i < order - 1; ++i) {
    power = power * ratio;
    factor = factor * i;
  }
  return factor * (x * (power - 1) + (power * ratio + 1) * (order - 1) / 2);
}

template <class T>
T stirling_remainder_in(int order, T x) {
  T steps = 0;
  T weight = 1;
  for (; estimate(x) < kLarge<T> + order; x = x + 1) {
    steps = steps + weight * stirling_step(order, x);
    for (int i = 0; i < order; ++i) weight = weight * x / (x + 1);
  }
  const T inverse_square = inverse_power(x, 2);
  T series = 0;
  for (int k = kTerms<T>; k > 0; --k) {
    T coefficient = bernoulli<T>()[k - 1] / (2 * k * (2 * k - 1));
    for (int i = 0; i < order; ++i) coefficient = coefficient * (1 - 2 * k - i);
    series = series * inverse_square + coefficient;
  }
  return steps + weight * series / x;
}

// The coefficients of 1 / x, 1 / x^3, ... in Stirling's series.
const std::array<Wide, kMostTerms>& stirling_coefficients() {
  static const auto coefficients = [] {
    std::array<Wide, kMostTerms> result = bernoulli<Wide>();
    for (int k = 1; k <= kMostTerms; ++k) result[k - 1] = result[k - 1] / (2 * k * (2 * k - 1));
    return result;
  }();
  return coefficients;
}

// (1 + x) (1 + y) - 1.
Wide compounded(Wide x, Wide y) { return x + y + x * y; }

bool is_pole(Quad x) { return x <= 0 && trunc(x) == x; }

// Of a finite x that is no pole, by Euler's reflection below zero.
Wide log_abs_gamma(Quad x) {
  if (x > 0) return log_gamma(Wide(x));
  return log(wide_pi() / sin_pi(Wide(abs(x - nearbyint(x))))) - log_gamma(1 - Wide(x));
}

}  // namespace

Wide stirling_series(Wide x) {
  Wide power = 1 / x;
  const Wide inverse_square = power * power;
  Wide sum = 0;
  for (const Wide& coefficient : stirling_coefficients()) {
    const Wide term = coefficient * power;
    if (term.exponent() < sum.exponent() - 128) break;
    sum = sum + term;
    power = power * inverse_square;
  }
  return sum;
}

Wide log_gamma(Wide x) {
  if ((x - 1).exponent() < -4) return log_gamma_near_one(x - 1);
  if ((x - 2).exponent() < -4) return log_gamma_near_one(x - 2) + log1p(x - 2);
  static const Wide log_root_two_pi = log(wide_pi().scaled(1)).scaled(-1);
  Wide product = 1;
  for (; (x - kStirlingStart).is_negative(); x = x + 1) product = product * x;
  return (x - Wide(1).scaled(-1)) * log(x) - x - log(product) + log_root_two_pi + stirling_series(x);
}

Wide log_gamma_growth(Wide x, Wide step) {
  Wide shifted = x;
  Wide excess = 0;
  for (; (shifted - kStirlingStart).is_negative(); shifted = shifted + 1) excess = compounded(excess, step / shifted);
  Wide sum = (shifted + step - Wide(1).scaled(-1)) * log1p(step / shifted) - step;
  // Each term of Stirling's series changes by a fraction of itself.
  Wide change = -step / (shifted + step);
  const Wide square_change = compounded(change, change);
  Wide power = 1 / shifted;
  const Wide inverse_square = power * power;
  for (const Wide& coefficient : stirling_coefficients()) {
    sum = sum + coefficient * power * change;
    change = compounded(change, square_change);
    power = power * inverse_square;
  }
  return sum + (step * log(shifted / x) - log1p(excess));
}

// std::lgamma also writes the sign to a global, which nothing here reads. Where lgamma_r is declared, it avoids that
// race.
#ifdef __linux__
float lgamma(float x) {
  int sign = 0;
  return ::lgammaf_r(x, &sign);
}

double lgamma(double x) {
  int sign = 0;
  return ::lgamma_r(x, &sign);
}
#else
float lgamma(float x) { return std::lgamma(x); }
double lgamma(double x) { return std::lgamma(x); }
#endif

Quad lgamma(Quad x) {
  if (x.is_nan()) return x;
  if (x == 1 || x == 2) return 0;
  return x.is_inf() || is_pole(x) ? Quad::infinity() : log_abs_gamma(x).rounded();
}

Quad tgamma(Quad x) {
  if (x.is_zero() || x == Quad::infinity()) return Quad::infinity(x.is_negative());
  if (x.is_nan() || is_pole(x)) return Quad::nan();
  const Wide logarithm = log_abs_gamma(x);
  const bool negative = x < 0 && fmod(floor(x), 2) != 0;
  return exp(logarithm.exponent() < 15 ? logarithm : saturated(logarithm.rounded())).with_sign(negative).rounded();
}

Quad polygamma(int order, Quad x) { return polygamma_in<Wide>(order, x); }

double polygamma(int order, double x) { return polygamma_in<double>(order, x); }

Quad stirling_remainder(int order, Quad x) {
  if (!(x > 0)) return Quad::nan();
  return x.is_inf() ? 0 : stirling_remainder_in(order, Wide(x)).rounded();
}

double stirling_remainder(int order, double x) {
  return x > 0 ? stirling_remainder_in(order, x) : std::numeric_limits<double>::quiet_NaN();
}

}  // namespace qt::math
