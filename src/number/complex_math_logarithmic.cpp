// The complex logarithm, and the inverse functions that are built from it.
#include "number/complex_working.h"

namespace qt::math {
namespace working {
namespace {

// |1 + x + i y|^2 - 1, in a type that holds the products exactly. The terms that can cancel are added first.
template <class Long>
Long exact_excess(const Long& x, const Long& y, bool is_tiny) {
  return is_tiny ? (2 * x + y * y) + x * x : x * (2 + x) + y * y;
}
double exact_excess(double x, double y) { return static_cast<double>(exact_excess<Quad>(x, y, size(x) < 0x1p-6)); }
Wide exact_excess(Wide x, Wide y) { return exact_excess(Precise(x), Precise(y), x.exponent() < -6).wide(); }

// log |1 + x + i y|, where that modulus is near 1.
template <class W>
W log_near_circle(W x, W y) {
  const W excess = x * (2 + x) + y * y;
  const W cancelled = std::is_same_v<W, Wide> ? 256 : 1;
  return half(log1p(is_smaller(cancelled * excess, y * y) ? exact_excess(x, y) : excess));
}

template <class W>
bool is_near_one(W square) {
  return is_smaller(square, W(2)) && is_smaller(W(1), 2 * square);
}

template <class W>
Complex<W> log_of(W x, W y) {
  return {log_modulus(x, y), radians(y, x)};
}

Limit log_limit(Quad x, Quad y) {
  if (are_finite(x, y) && !(x.is_zero() && y.is_zero())) return {};
  return {{log(hypot(x, y)), atan2(y, x)}};
}

template <int Base>
struct ToBase {
  template <class W>
  static Complex<W> log_of(W x, W y) {
    static const W scale = narrowed<W>(1 / log(Wide(Base)));
    // A power of the base has an exact logarithm, which a product of doubles would miss.
    if constexpr (std::is_same_v<W, double>) {
      if (x == 0 || y == 0) return {kPassOn, kPassOn};
    }
    return working::log_of(x, y) * scale;
  }
  static Limit limit(Quad x, Quad y) {
    const Limit natural = log_limit(x, y);
    return natural ? Complex<Quad>{natural->re, natural->im / log(Quad(Base))} : natural;
  }
};

template <class W>
Complex<W> log1p_of(W x, W y) {
  const W shifted = 1 + x;
  const W square = shifted * shifted + y * y;
  return {is_near_one(square) ? log_near_circle(x, y) : half(log(square)), radians(y, shifted)};
}

Limit log1p_limit(Quad x, Quad y) { return log_limit(x + 1, y); }

// With asin(z) = a + i b, these are cos(a) cosh(b) and |b|. They come from the roots of 1 - z and 1 + z, with no
// cancellation (Kahan, "Branch cuts for complex elementary functions", 1987).
template <class W>
std::pair<W, W> arcsine_parts(W x, W y) {
  const Complex<W> left = root_of(1 - x, size(y));
  const Complex<W> right = root_of(1 + x, size(y));
  const W sinh = left.re * right.im + left.im * right.re;
  const W height = log1p(sinh + sinh * sinh / (1 + square_root(1 + sinh * sinh)));
  return {left.re * right.re + left.im * right.im, height};
}

template <class W>
Complex<W> asin_of(W x, W y) {
  const auto [leg, height] = arcsine_parts(x, y);
  return {radians(x, leg), signed_as(height, y)};
}

Limit asin_limit(Quad x, Quad y) {
  if (are_finite(x, y)) return {};
  return {{x.is_zero() ? x : atan2(x, abs(y)), copysign(hypot(x, y), y)}};
}

template <class W>
Complex<W> acos_of(W x, W y) {
  const auto [leg, height] = arcsine_parts(x, y);
  return {radians(leg, x), signed_as(height, -y)};
}

Limit acos_limit(Quad x, Quad y) {
  if (are_finite(x, y)) return {};
  return {{x.is_zero() ? kPi / 2 : atan2(abs(y), x), copysign(hypot(x, y), -y)}};
}

template <class W>
Complex<W> atanh_of(W x, W y) {
  const W gap = 1 - size(x);
  const W real = half(half(log1p(4 * size(x) / (gap * gap + y * y))));
  return {signed_as(real, x), half(radians(2 * y, gap * (1 + size(x)) - y * y))};
}

Limit atanh_limit(Quad x, Quad y) {
  if (abs(x) == 1 && y.is_zero()) return {{copysign(kInfinity, x), y}};
  if (are_finite(x, y)) return {};
  if (x.is_inf() || y.is_inf()) return {{copysign(Quad(0), x), y.is_nan() ? y : copysign(kPi / 2, y)}};
  return {{x.is_zero() ? x : kNan, kNan}};
}

}  // namespace

template <class W>
W log_modulus(W x, W y) {
  const W square = x * x + y * y;
  if (!is_near_one(square)) return half(log(square));
  return is_smaller(x, y) ? log_near_circle(size(y) - 1, x) : log_near_circle(size(x) - 1, y);
}

template double log_modulus(double, double);
template Wide log_modulus(Wide, Wide);

}  // namespace working

QT_COMPLEX_FUNCTION(log, working::log_limit, working::log_of);
QT_COMPLEX_FUNCTION(log2, working::ToBase<2>::limit, working::ToBase<2>::log_of);
QT_COMPLEX_FUNCTION(log10, working::ToBase<10>::limit, working::ToBase<10>::log_of);
QT_COMPLEX_FUNCTION(log1p, working::log1p_limit, working::log1p_of);
QT_COMPLEX_FUNCTION(asin, working::asin_limit, working::asin_of);
QT_COMPLEX_FUNCTION(acos, working::acos_limit, working::acos_of);
QT_COMPLEX_FUNCTION(atanh, working::atanh_limit, working::atanh_of);

}  // namespace qt::math
