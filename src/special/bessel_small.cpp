// Bessel's functions of moderate order. K and Y are found at two orders near zero, and carried up by their recurrence,
// which is stable in that direction.
#include <array>
#include <utility>

#include "number/complex.h"
#include "number/math_wide.h"
#include "special/bessel_methods.h"
#include "special/zeta.h"

namespace qt::special::cylinder {
namespace {

// An order as a whole number and a fraction of at most 1/2 either way.
struct SplitOrder {
  explicit SplitOrder(Wide order) : whole(static_cast<int>(std::lround(order.estimate()))), fraction(order - whole) {}
  int whole;
  Wide fraction;
};

// 1 / gamma(1 + z) is even + z * odd, for |z| <= 1/2.
struct InverseGamma {
  Wide even;
  Wide odd;
};

// Its Taylor coefficients follow from those of its logarithm (DLMF 5.7.2).
InverseGamma inverse_gamma(Wide z, int bits) {
  constexpr int terms = 36;
  static const auto coefficients = [] {
    std::array<Wide, terms> zetas = {0, Wide(false, join_words(0x93c467e37db0c7a4, 0xd1be3f810152cb57), -128)};
    std::array<Wide, terms> result = {1};
    for (int k = 1; k < terms; ++k) {
      if (k > 1) zetas[k] = wide_zeta(k, 1).with_sign(k % 2 == 0);
      for (int i = 1; i <= k; ++i) result[k] = result[k] + zetas[i] * result[k - i];
      result[k] = result[k] / k;
    }
    return result;
  }();
  InverseGamma parts;
  const Wide square = z * z;
  for (int k = 2 * std::min(terms / 2 - 1, bits / 8 + 4); k >= 0; k -= 2) {
    parts = {parts.even * square + coefficients[k], parts.odd * square + coefficients[k + 1]};
  }
  return parts;
}

// The values at the fraction of an order, and at one more.
struct Neighbours {
  Wide low;
  Wide high;
};

// The value at the whole order, of K or of Y.
Wide raised(Neighbours values, const SplitOrder& order, Wide x, bool modified) {
  const Wide step = 2 / x;
  for (int k = 1; k <= order.whole; ++k) {
    values = {values.high, (order.fraction + k) * step * values.high + (modified ? values.low : -values.low)};
  }
  return values.low;
}

// sin(pi z) / (pi z).
Wide sinc(Wide z) { return z.is_zero() ? 1 : math::sin_pi(z) / (math::wide_pi() * z); }

// K, or -pi/2 Y, by series that hold through whole orders (Temme, J. Comput. Phys. 19, 1975 and 21, 1976).
Neighbours by_temme(Wide mu, Wide x, bool modified, int bits) {
  const Wide logarithm = -math::log(x.scaled(-1));
  const Wide exponent = (mu * logarithm).with_sign(false);
  const Wide grown = math::expm1(exponent);
  const Wide large = grown + 1;
  const Wide small = 1 / large;
  const Wide sinh_ratio = exponent.is_zero() ? 1 : (grown + grown * small).scaled(-1) / exponent;
  const auto [even, odd] = inverse_gamma(mu, bits);
  const bool rising = mu.is_negative() == logarithm.is_negative();
  Wide p = (rising ? large : small).scaled(-1) / (even + mu * odd);
  Wide q = (rising ? small : large).scaled(-1) / (even - mu * odd);
  Wide f = (even * logarithm * sinh_ratio - odd * (large + small).scaled(-1)) / ((even + mu * odd) * (even - mu * odd));
  const Wide half_sinc = modified ? 0 : sinc(mu.scaled(-1)) * math::wide_pi();
  const Wide coupling = (half_sinc * half_sinc * mu).scaled(-1);
  const Wide ratio = (x * x).scaled(-2).with_sign(!modified);
  Neighbours sums = {f + coupling * q, p};
  // The factor ratio^k / k! is kept inside f, p and q.
  for (int k = 1;; ++k) {
    const Wide factor = ratio / ((k - mu) * (k + mu) * k);
    f = (f * k + p + q) * factor;
    p = p * (k + mu) * factor;
    q = q * (k - mu) * factor;
    const Wide term = f + coupling * q;
    const Wide high_term = p - term * k;
    sums = {sums.low + term, sums.high + high_term};
    if (is_negligible(term, sums.low, bits) && is_negligible(high_term, sums.high, bits)) break;
  }
  return {sums.low, sums.high.scaled(1) / x};
}

// exp(x) K, as the integral of exp(x - x cosh t) cosh(mu t) (DLMF 10.32.9). The error of the trapezoidal rule falls as
// exp(-2 pi strip / step), times the growth of the integrand across that strip about the real line.
Neighbours by_quadrature(Wide mu, Wide x, int bits) {
  const double nats = nats_of(bits) + 2;
  const double strip = std::min(1.5, std::sqrt(2 * nats / x.estimate()));
  const Wide step(Quad(6.283 * strip / (nats + x.estimate() * (1 - std::cos(strip)))));
  // cosh(t) - 1 and cosh(mu t) - 1 advance by their second differences, in which nothing cancels.
  struct Hyperbolic {
    explicit Hyperbolic(Wide angle) {
      const Wide grown = math::expm1(angle);
      bend = grown * grown / (grown + 1);
      difference = bend.scaled(-1);
    }
    Wide next() {
      excess = excess + difference;
      difference = difference + bend * (excess + 1);
      return excess;
    }
    Wide bend, difference, excess;
  };
  Hyperbolic path(step);
  Hyperbolic low(step * mu);
  Hyperbolic high(step * (mu + 1));
  Neighbours sums = {Wide(1).scaled(-1), Wide(1).scaled(-1)};
  for (;;) {
    const Wide weight = math::exp(-(x * path.next()));
    const Wide high_term = weight * (high.next() + 1);
    sums = {sums.low + weight * (low.next() + 1), sums.high + high_term};
    if (is_negligible(high_term, sums.high, bits)) return {sums.low * step, sums.high * step};
  }
}

// exp(x) K, by Hankel's expansion (DLMF 10.40.2). Its smallest term is about exp(-2 x) of the sum, and at half a whole
// order it ends by itself. The term and the sum share a denominator, which spares the divisions.
Wide by_hankel(Wide order, Wide x, int bits) {
  const Wide twice = x.scaled(1);
  const Wide square = order * order;
  Wide term = 1;
  Wide sum = 1;
  Wide denominator = 1;
  for (int k = 1; !is_negligible(term, sum, bits); ++k) {
    const Wide factor = twice * k;
    term = term * (square - Wide((2 * k - 1) * (2 * k - 1)).scaled(-2));
    sum = sum * factor + term;
    denominator = denominator * factor;
  }
  return sum / denominator * square_root(math::wide_pi() / twice);
}

// (J' + i Y') / (J + i Y), by Steed's continued fraction, from the inside out. After n terms its error is about
// exp(-4 sqrt(n x)).
Complex<Wide> hankel_log_slope(Wide mu, Wide x, int bits) {
  const double nats = nats_of(bits);
  const Wide twice = x.scaled(1);
  Complex<Wide> top;
  Complex<Wide> bottom = {1, 0};
  for (int k = static_cast<int>(nats * nats / (16 * x.estimate()) + nats / 4); k > 0; --k) {
    const Wide middle = Wide(2 * k - 1).scaled(-1);
    const Wide numerator = (middle - mu) * (middle + mu);
    const Complex<Wide> next = {twice * bottom.re - bottom.im * (2 * k) + top.re,
                                twice * bottom.im + bottom.re * (2 * k) + top.im};
    top = {numerator * bottom.re, numerator * bottom.im};
    bottom = next;
  }
  const Wide scale = 1 / (x * (bottom.re * bottom.re + bottom.im * bottom.im));
  return {(top.re * bottom.im - top.im * bottom.re) * scale - 1 / twice,
          (top.re * bottom.re + top.im * bottom.im) * scale + 1};
}

// x^whole, by squaring.
Wide raised_to(Wide x, int whole) {
  Wide result = 1;
  for (; whole != 0; whole /= 2, x = x * x) {
    if (whole % 2 != 0) result = result * x;
  }
  return result;
}

}  // namespace

// DLMF 10.2.2 and 10.25.2.
Wide power_series(Wide order, Wide x, bool alternating, int bits) {
  const SplitOrder split(order);
  const Wide half = x.scaled(-1);
  const Wide ratio = (half * half).with_sign(alternating);
  // The term and the sum share a denominator, which spares the divisions.
  Wide term = 1;
  Wide sum = 1;
  Wide denominator = 1;
  for (int k = 1; !is_negligible(term, sum, bits); ++k) {
    const Wide factor = (order + k) * k;
    term = term * ratio;
    sum = sum * factor + term;
    denominator = denominator * factor;
  }
  for (int k = 1; k <= split.whole; ++k) denominator = denominator * (split.fraction + k);
  sum = sum * raised_to(half, split.whole) / denominator;
  if (split.fraction.is_zero()) return sum;
  const auto [even, odd] = inverse_gamma(split.fraction, bits);
  return sum * (even + split.fraction * odd) * math::exp(split.fraction * math::log(half));
}

Wide scaled_k_of_low_order(Wide order, Wide x, int bits) {
  const SplitOrder split(order);
  const bool is_half = (split.fraction.with_sign(false).scaled(1) - 1).is_zero();
  if (is_half || x.estimate() > 0.6 * nats_of(bits)) return by_hankel(order, x, bits);
  if (x.exponent() >= 1) return raised(by_quadrature(split.fraction, x, bits), split, x, true);
  return raised(by_temme(split.fraction, x, true, bits), split, x, true) * math::exp(x);
}

Wide y_near_zero(Wide order, Wide x, int bits) {
  const SplitOrder split(order);
  return -raised(by_temme(split.fraction, x, false, bits), split, x, false).scaled(1) / math::wide_pi();
}

// The recurrence, run down from far above, gives J up to a positive factor. The Wronskian fixes that (DLMF 10.5.2).
Pair by_continued_fractions(Wide order, Wide x, int bits) {
  const SplitOrder split(order);
  const double margin = std::cbrt(x.estimate() * bits * bits) * 0.55 + bits / 8.0;
  const Wide step = 2 / x;
  Neighbours j = {1, 0};
  Wide wanted;
  for (int k = static_cast<int>(std::max(order.estimate(), x.estimate()) + margin); k > 0; --k) {
    j = {(split.fraction + k) * step * j.low - j.high, j.low};
    if (k - 1 == split.whole) wanted = j.low;
  }
  const Wide lead = (split.fraction * step).scaled(-1);
  const auto [p, q] = hankel_log_slope(split.fraction, x, bits);
  const Wide y = ((p - lead) * j.low + j.high) / q;
  const Wide scale = square_root(step / (math::wide_pi() * q * (j.low * j.low + y * y)));
  return {wanted * scale, raised({y, (lead - p) * y - q * j.low}, split, x, false) * scale};
}

}  // namespace qt::special::cylinder
