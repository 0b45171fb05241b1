// The choice of a method for Bessel's functions, their limits, and the reflections to negative orders and arguments.
#include "special/bessel.h"

#include "number/math.h"
#include "special/bessel_methods.h"

namespace qt::special {
namespace cylinder {
namespace {

// Stands for infinity at x = 0. In a sum of them, that of the highest order prevails.
Wide pole(Wide order) { return boundless().scaled(static_cast<int>(64 * std::min(order.estimate(), 1e4))); }

// exp(shift - x) I.
Wide shifted_i(Wide order, Wide x, Wide shift, int bits) {
  if (x.is_zero()) return order.is_zero() ? 1 : 0;
  if (is_far_from_origin(order, x, bits)) return modified_by_debye(order, x, false, shift, bits);
  return power_series(order, x, false, bits) * bounded_exp(shift - x);
}

// exp(x - shift) K.
Wide shifted_k(Wide order, Wide x, Wide shift, int bits) {
  if (x.is_zero()) return pole(order);
  if (is_far_from_origin(order, 0, bits)) return modified_by_debye(order, x, true, shift, bits);
  return scaled_k_of_low_order(order, x, bits) * bounded_exp(-shift);
}

Wide j_or_y(Wide order, Wide x, bool second_kind, int bits) {
  constexpr int longest_recurrence = 500;
  if (x.is_zero()) return second_kind ? -pole(order) : Wide(order.is_zero() ? 1 : 0);
  const auto chosen = [second_kind](const Pair& both) { return second_kind ? both.y : both.j; };
  if (is_far_from_turning_point(order, x, bits)) return chosen(by_debye(order, x, bits));
  if (order.estimate() >= longest_recurrence) return near_turning_point(order, x, second_kind, bits);
  if (is_less(4, x)) return chosen(by_continued_fractions(order, x, bits));
  return second_kind ? y_near_zero(order, x, bits) : power_series(order, x, true, bits);
}

// For any order, and a finite x >= 0 (DLMF 10.4.7, 10.4.8 and 10.27.2).
Wide reflected(Bessel kind, Wide signed_order, Wide x, int bits) {
  const Wide order = signed_order.with_sign(false);
  const Wide shift = kind == Bessel::scaled_i || kind == Bessel::scaled_k ? 0 : x;
  if (kind == Bessel::k || kind == Bessel::scaled_k) return shifted_k(order, x, shift, bits);
  const auto [sine, cosine] = signed_order.is_negative() ? half_turns(order) : math::SineCosine{0, 1};
  if (kind == Bessel::j || kind == Bessel::y) {
    const bool is_y = kind == Bessel::y;
    const auto term = [&](Wide weight, bool second_kind) {
      return weight.is_zero() ? weight : weight * j_or_y(order, x, second_kind, bits);
    };
    return term(cosine, is_y) + term(is_y ? sine : -sine, !is_y);
  }
  const Wide growing = shifted_i(order, x, shift, bits);
  if (sine.is_zero()) return growing;
  return growing + sine.scaled(1) / math::wide_pi() * shifted_k(order, x, x.scaled(1) - shift, bits);
}

// Where either is infinite, and x >= 0.
Quad limit(Bessel kind, Quad order, Quad x) {
  if (order.is_finite()) return kind == Bessel::i ? x : 0;
  if (x.is_inf()) return Quad::nan();
  if (kind == Bessel::k || kind == Bessel::scaled_k) return Quad::infinity();
  if (order.is_negative()) return Quad::nan();
  return kind == Bessel::y ? Quad::infinity(true) : 0;
}

Quad evaluate(Bessel kind, Quad order, Quad x, int bits) {
  if (order.is_nan() || x.is_nan()) return Quad::nan();
  if (x < 0) {
    const bool has_parity = kind == Bessel::i || kind == Bessel::scaled_i || kind == Bessel::j;
    if (!has_parity || order.is_inf() || math::trunc(order) != order) return Quad::nan();
    const Quad mirrored = evaluate(kind, order, -x, bits);
    return math::fmod(order, 2) == 0 ? mirrored : -mirrored;
  }
  if (order.is_inf() || x.is_inf()) return limit(kind, order, x);
  return reflected(kind, Wide(order), Wide(x), bits).rounded();
}

}  // namespace

}  // namespace cylinder

template <class T>
T bessel(Bessel kind, T order, T x) {
  return static_cast<T>(cylinder::evaluate(kind, order, x, kWorkingBits<T>));
}

template double bessel(Bessel, double, double);
template Quad bessel(Bessel, Quad, Quad);

Wide wide_bessel(Bessel kind, Wide order, Wide x) { return cylinder::reflected(kind, order, x, kWorkingBits<Quad>); }

}  // namespace qt::special
