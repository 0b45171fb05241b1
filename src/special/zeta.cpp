#include "special/zeta.h"

#include <array>
#include <limits>

#include "special/beta.h"
#include "special/working.h"

namespace qt::special {
namespace {

constexpr int kMaclaurinTerms = 26;

// B(2k) / (2k)!, from k = 1. The products in each sum have one sign.
const std::array<Wide, kMaclaurinTerms>& maclaurin_weights() {
  static const auto weights = [] {
    std::array<Wide, kMaclaurinTerms> result = {Wide(1) / 12};
    for (int k = 1; k < kMaclaurinTerms; ++k) {
      for (int j = 0; j < k; ++j) result[k] = result[k] - result[j] * result[k - 1 - j];
      result[k] = result[k] / (2 * k + 3);
    }
    return result;
  }();
  return weights;
}

// exp(log_factor) zeta(s, q), for s > -1/2 and q > 0. Terms are added until they vanish, or until the formula of Euler
// and Maclaurin gives the rest (DLMF 25.11.43). Either takes at most about `bits` of them.
Wide hurwitz_sum(Wide s, Wide q, Wide log_factor, int bits) {
  const Wide inverse = 1 / q;
  const Wide first = bounded_exp(log_factor - s * math::log(q));
  Wide sum = 0;
  Wide term = 1;
  Wide x = q;
  for (int k = 1; (x - s).estimate() < bits / 5.0; ++k) {
    sum = sum + term;
    term = bounded_exp(-s * math::log1p(inverse * k));
    x = q + k;
    if (s.estimate() > 2 && is_negligible(term * (1 + x / (s - 1)), sum, bits)) return first * sum;
  }
  const Wide inverse_square = 1 / (x * x);
  Wide rest = x / (s - 1) + Wide(1).scaled(-1);
  Wide factor = s / x;
  for (int k = 0; k < kMaclaurinTerms && !is_negligible(factor * maclaurin_weights()[k], 1, bits); ++k) {
    rest = rest + factor * maclaurin_weights()[k];
    factor = factor * (s + (2 * k + 1)) * (s + (2 * k + 2)) * inverse_square;
  }
  return first * (sum + term * rest);
}

// The same for any q that is no pole. Below zero s is whole, and the sum over all whole shifts of q depends only on its
// distance from a whole number.
Wide hurwitz_anywhere(Wide s, Quad q, Wide log_factor, int bits) {
  if (q > 0) return hurwitz_sum(s, Wide(q), log_factor, bits);
  const bool odd = half_turns(s).cosine.is_negative();
  const Wide fraction(q - math::nearbyint(q));
  const Wide distance = fraction.with_sign(false);
  const auto mirrored = [&](Wide from) { return hurwitz_sum(s, from, log_factor, bits).with_sign(odd); };
  const Wide both_ways = hurwitz_sum(s, distance, log_factor, bits) + mirrored(1 - distance);
  return (odd && fraction.is_negative() ? -both_ways : both_ways) - mirrored(1 - Wide(q));
}

// (x + step)^-power - x^-power.
Wide power_change(Wide x, Wide step, int power) {
  const Wide inverse = 1 / x;
  const Wide first = -step / (x + step);
  Wide scale = 1;
  Wide change = 0;
  for (int i = 0; i < power; ++i) {
    scale = scale * inverse;
    change = change + first * (1 + change);
  }
  return scale * change;
}

// zeta(s, q + step) - zeta(s, q), for a whole s and a step of at least 0. Each term of the sum changes by a fraction of
// itself. At s = 1 it is the limit.
Wide hurwitz_change(int s, Wide q, Wide step, int bits) {
  Wide sum = 0;
  for (; (q - s).estimate() < bits / 5.0; q = q + 1) sum = sum + power_change(q, step, s);
  sum = sum + (s == 1 ? -math::log1p(step / q) : power_change(q, step, s - 1) / (s - 1)) + power_change(q, step, s) / 2;
  Wide factor = s;
  for (int k = 0; k < kMaclaurinTerms; ++k) {
    const Wide term = factor * maclaurin_weights()[k] * power_change(q, step, s + 2 * k + 1);
    if (is_negligible(term, sum, bits)) break;
    sum = sum + term;
    factor = factor * (s + 2 * k + 1) * (s + 2 * k + 2);
  }
  return sum;
}

// Below zero, by the functional equation (DLMF 25.4.2).
Wide riemann(Wide s, int bits) {
  if (s.estimate() > -0.5) return hurwitz_sum(s, 1, 0, bits);
  const Wide log_factor = math::log_gamma(1 - s) + s * math::log(math::wide_pi().scaled(1));
  return half_turns(s.scaled(-1)).sine / math::wide_pi() * hurwitz_sum(1 - s, 1, log_factor, bits);
}

Quad hurwitz(Quad s, Quad q, int bits) {
  if (s == 1 && !q.is_nan()) return Quad::infinity();
  if (!(s > 1) || q.is_nan()) return Quad::nan();
  if (q <= 0 && math::trunc(q) == q) return Quad::infinity();
  if (q < 0 && (s.is_inf() || math::trunc(s) != s)) return Quad::nan();
  if (s.is_inf() || q.is_inf()) return math::pow(q, -s);
  return hurwitz_anywhere(Wide(s), q, 0, bits).rounded();
}

}  // namespace

template <class T>
T zeta(T s) {
  if (s < 1 && math::isfinite(s)) return static_cast<T>(riemann(Wide(Quad(s)), kWorkingBits<T>).rounded());
  return zeta<T>(s, 1);
}

template <class T>
T zeta(T s, T q) {
  return static_cast<T>(hurwitz(s, q, kWorkingBits<T>));
}

template <class T>
T polygamma(int64_t order, T x) {
  // The loops of math::polygamma() grow with the order, and in a double its factors leave the range.
  constexpr int quick_orders = 2;
  const bool ordinary = math::isfinite(x) && !(x <= 0 && math::trunc(x) == x);
  if (order < quick_orders) return math::polygamma(static_cast<int>(order), x);
  if (!ordinary) return math::polygamma(static_cast<int>(quick_orders + order % 2), x);
  const Wide n{Quad(order)};
  const Quad magnitude = hurwitz_anywhere(n + 1, x, math::log_gamma(n + 1), kWorkingBits<T>).rounded();
  return static_cast<T>(order % 2 == 0 ? -magnitude : magnitude);
}

template <class T>
T polygamma_change(int order, T x, T step) {
  if (!(x > 0 && x + step > 0) || math::isinf(x + step)) return polygamma(order, x + step) - polygamma(order, x);
  const Wide low = step < 0 ? widened(x) + widened(step) : widened(x);
  Wide change = hurwitz_change(order + 1, low, widened(math::abs(step)), kWorkingBits<T>);
  for (int factor = 2; factor <= order; ++factor) change = change * factor;
  return static_cast<T>(((order % 2 == 0) == (step < 0) ? change : -change).rounded());
}

template <class T>
T log_binomial(T n, T k) {
  if (k == math::trunc(k)) return log_choose(n, k);
  if (!(k > -1 && n > -1 && n - k > -1)) return std::numeric_limits<T>::quiet_NaN();
  if (math::isinf(n)) return k * n;
  const Factored inverse = Beta(widened(n) - widened(k) + 1, widened(k) + 1).complete() * (widened(n) + 1);
  return static_cast<T>(-inverse.logarithm().rounded());
}

template double zeta(double);
template Quad zeta(Quad);
template double zeta(double, double);
template Quad zeta(Quad, Quad);
template double polygamma(int64_t, double);
template Quad polygamma(int64_t, Quad);
template double polygamma_change(int, double, double);
template Quad polygamma_change(int, Quad, Quad);
template double log_binomial(double, double);
template Quad log_binomial(Quad, Quad);

Wide wide_zeta(Wide s, Wide q) {
  return s.is_negative() ? riemann(s, kWorkingBits<Quad>) : hurwitz_sum(s, q, 0, kWorkingBits<Quad>);
}

}  // namespace qt::special
