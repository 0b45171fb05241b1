// The derivatives of Bessel's functions, zeta, erfcx and the normal distribution function.
#include "special/differences.h"
#include "special/normal.h"
#include "special/partial.h"
#include "special/working.h"
#include "special/zeta.h"

namespace qt::special {
namespace {

bool is_scaled(Bessel kind) { return kind == Bessel::scaled_i || kind == Bessel::scaled_k; }

// The logarithm of I or K changes with the order at about the rate asinh(order / x), and bends over sqrt(x). J and Y
// oscillate in the order, and so does I below order 0, until x is large.
Wide reach_in_order(Bessel kind, Wide order, Wide x) {
  const Wide size = order.with_sign(false) + 1;
  const Wide root = square_root(size * size + x * x);
  const bool is_i = kind == Bessel::i || kind == Bessel::scaled_i;
  const bool oscillates = kind == Bessel::j || kind == Bessel::y ||
                          (is_i && is_less(order, square_root(x)) && is_less(x, size * size + 200));
  const Wide rate = math::log1p((size + size * size / (root + x)) / x) + 1 / square_root(root);
  return 2 / (rate + (oscillates ? 3 : 0));
}

// A derivative in x is a sum over neighbouring orders (DLMF 10.6.1 and 10.29.1).
Wide by_neighbours(Bessel kind, Wide order, Wide x, int times) {
  if (times == 0) return wide_bessel(kind, order, x);
  const auto at = [&](int shift) { return by_neighbours(kind, order + shift, x, times - 1); };
  if (kind == Bessel::j || kind == Bessel::y) return (at(-1) - at(1)).scaled(-1);
  // As for abs(), the slope of exp(-|x|) at its kink is taken as 0.
  const Wide slope = (at(-1) + at(1)).scaled(-1) - (is_scaled(kind) && !x.is_zero() ? at(0) : 0);
  return kind == Bessel::k || kind == Bessel::scaled_k ? -slope : slope;
}

Wide bessel_in_x(Bessel kind, Wide order, Wide x, int times, bool is_quad) {
  const Wide size = order.with_sign(false) + 1;
  if (!is_scaled(kind) || is_less(x, size * 4)) return by_neighbours(kind, order, x, times);
  // Here the neighbours would cancel.
  const auto f = [&](Wide offset) { return wide_bessel(kind, order, x + offset); };
  return differences(f, x / (1 + size * size / x), times, is_quad);
}

// zeta(s, q), less 1 if that is most of it.
Wide varying_zeta(Wide s, Wide q, bool is_near_one) {
  return is_near_one ? math::expm1(-s * math::log(q)) + wide_zeta(s, q + 1) : wide_zeta(s, q);
}

// For q > 0.
Wide zeta_derivative(Wide s, Wide q, const Partial& request) {
  const int in_q = request.orders[1];
  const Wide log_q = math::log(q).with_sign(false);
  const bool is_near_one = in_q == 0 && is_less(1, s) && is_less(s * log_q, 1);
  const auto f = [&](Wide offset) {
    const Wide moved = s + offset;
    Wide factor = 1;
    for (int k = 0; k < in_q; ++k) factor = -factor * (moved + k);
    return factor * varying_zeta(moved + in_q, q, is_near_one);
  };
  const Wide rate = 1 / (s - 1).with_sign(false) + log_q + (s.is_negative() ? 1 + math::log(1 - s) / 2 : 0);
  // Further out, all that varies on a scale of 1 has vanished.
  constexpr int far = 1 << 15;
  return differences(f, 1 / (is_less(far, s) ? rate : rate + Wide(1).scaled(-2)), request.orders[0], request.is_quad);
}

template <class F>
Quad in_precision(const Partial& request, const F& f) {
  const auto [first, second, unused] = request.at;
  return request.is_quad ? f(first, second) : Quad(f(static_cast<double>(first), static_cast<double>(second)));
}

}  // namespace

Quad bessel_partial(Bessel kind, const Partial& request) {
  const Quad value = in_precision(request, [kind](auto order, auto x) { return bessel(kind, order, x); });
  if (request.orders.total() == 0 || value.is_nan()) return value;
  const Quad order = request.at[0];
  const Quad x = request.at[1];
  const int in_order = request.orders[0];
  const int in_x = request.orders[1];
  if (x < 0) {
    if (in_order > 0) return Quad::nan();
    const Quad mirrored = bessel_partial(kind, {{order, -x}, request.orders, request.is_quad});
    return (math::fmod(order, 2) == 0) == (in_x % 2 == 0) ? mirrored : -mirrored;
  }
  if (order.is_inf() || x.is_inf()) return value.is_zero() || in_order == 0 ? value : Quad::nan();
  if (x.is_zero() && in_order > 0) return value.is_zero() && order > in_x ? 0 : Quad::nan();
  // Far outside the range, values are only huge or tiny, and their differences mean nothing.
  if (!x.is_zero() && (value.is_zero() || value.is_inf())) {
    constexpr int far_exponent = 70000;
    const Wide exact = wide_bessel(kind, Wide(order), Wide(x));
    if (std::abs(exact.exponent()) > far_exponent) return value.is_zero() ? value : Quad::nan();
  }
  const auto f = [&](Wide offset) { return bessel_in_x(kind, Wide(order) + offset, Wide(x), in_x, request.is_quad); };
  if (in_order == 0) return f(0).rounded();
  const Wide reach = reach_in_order(kind, Wide(order), Wide(x));
  // The function turns within the last bit of such an order.
  if (reach.exponent() < Wide(order).exponent() - Quad::kPrecision) return Quad::nan();
  return differences(f, reach, in_order, request.is_quad).rounded();
}

Quad riemann_partial(const Partial& request) {
  const Quad s = request.at[0];
  if (!(s < 1)) return hurwitz_partial({{s, 1}, request.orders, request.is_quad});
  const Quad value = in_precision(request, [](auto at, auto) { return zeta(at); });
  if (request.orders.total() == 0) return value;
  // Below this, every value overflows.
  constexpr int lowest = -4000;
  return s < lowest ? Quad::nan() : zeta_derivative(Wide(s), 1, request).rounded();
}

Quad hurwitz_partial(const Partial& request) {
  const Quad value = in_precision(request, [](auto s, auto q) { return zeta(s, q); });
  if (request.orders.total() == 0) return value;
  const Quad s = request.at[0];
  const Quad q = request.at[1];
  if (!value.is_finite()) return Quad::nan();
  if (q.is_inf() || s.is_inf()) return q == 1 && request.orders[1] > 0 ? Quad::nan() : 0;
  if (q > 0) return value.is_zero() && s > 1e9 ? 0 : zeta_derivative(Wide(s), Wide(q), request).rounded();
  if (request.orders[0] > 0) return Quad::nan();
  return request.orders[1] == 1 ? -s * zeta(s + 1, q) : s * (s + 1) * zeta(s + 2, q);
}

Quad erfcx_partial(const Partial& request) {
  const Quad value = in_precision(request, [](auto x, auto) { return erfcx(x); });
  const int order = request.orders[0];
  if (order == 0 || value.is_nan() || value.is_zero()) return value;
  if (value.is_inf()) return order == 1 ? -value : value;
  const Wide x(request.at[0]);
  if (is_less(1, x)) {
    const auto f = [&](Wide offset) { return math::erfcx(x + offset); };
    return differences(f, x, order, request.is_quad).rounded();
  }
  // Up to 1, little cancels in the differential equation.
  const Wide y = x.is_negative() ? math::exp(x * x).scaled(1) - math::erfcx(-x) : math::erfcx(x);
  const Wide slope = (x * y - 1 / square_root(math::wide_pi())).scaled(1);
  return (order == 1 ? slope : (y + x * slope).scaled(1)).rounded();
}

Quad standard_density(Quad x) { return x.is_nan() ? x : normal_density(widened(x)).value().rounded(); }

}  // namespace qt::special
