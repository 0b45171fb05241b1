// The evaluation of complex functions, and roots and powers.
#include "number/complex_working.h"

namespace qt::math {
namespace working {
namespace {

// A product of six such numbers is a normal double. Every float but the most extreme is one.
bool is_moderate(double x) { return size(x) < 0x1p120 && (size(x) > 0x1p-120 || x == 0); }
bool is_moderate(Complex<double> z) { return is_moderate(z.re) && is_moderate(z.im); }

template <class T, class From>
Complex<T> converted(Complex<From> z) {
  return {static_cast<T>(z.re), static_cast<T>(z.im)};
}

Complex<Quad> rounded(Complex<Wide> z) { return {z.re.rounded(), z.im.rounded()}; }

// exp(i pi t), from the quarter turns in t and the cosine and sine of the rest.
template <class W>
Complex<W> turned(int64_t quarters, W cosine, W sine) {
  // Subtracting from zero leaves no negative zero.
  const Complex<W> unit = quarters % 2 == 0 ? Complex<W>{cosine, sine} : Complex<W>{0 - sine, cosine};
  return (quarters & 2) == 0 ? unit : Complex<W>{0 - unit.re, 0 - unit.im};
}

Limit sqrt_limit(Quad x, Quad y) {
  if (are_finite(x, y)) return {};
  if (y.is_inf()) return {{kInfinity, y}};
  if (!x.is_inf()) return {{kNan, kNan}};
  const Quad small = y.is_nan() ? y : 0;
  return x < 0 ? Complex<Quad>{small, copysign(x, y)} : Complex<Quad>{x, copysign(small, y)};
}

template <class W>
Complex<W> reciprocal_of(W x, W y) {
  return Complex<W>{x, -y} / (x * x + y * y);
}

Limit reciprocal_limit(Quad x, Quad y) {
  if (x.is_zero() && y.is_zero()) return {{copysign(kInfinity, x), -y}};
  if (are_finite(x, y)) return {};
  if (x.is_inf() || y.is_inf()) return {{copysign(Quad(0), x), copysign(Quad(0), -y)}};
  return {{kNan, kNan}};
}

template <class W>
Complex<W> rsqrt_of(W x, W y) {
  return conj(root_of(x, y)) / square_root(x * x + y * y);
}

Limit rsqrt_limit(Quad x, Quad y) {
  if (x.is_zero() && y.is_zero()) return {{kInfinity, -y}};
  const Limit root = sqrt_limit(x, y);
  return root ? reciprocal_limit(root->re, root->im) : root;
}

template <class W>
Complex<W> sgn_of(W x, W y) {
  return Complex<W>{x, y} / square_root(x * x + y * y);
}

Limit sgn_limit(Quad x, Quad y) {
  if (x.is_zero() && y.is_zero()) return {{0, 0}};
  if (are_finite(x, y)) return {};
  if (x.is_nan() || y.is_nan()) return {{kNan, kNan}};
  const auto direction = [](Quad part) { return Wide(part.is_inf() ? 1 : 0).with_sign(part.is_negative()); };
  return rounded(sgn_of(direction(x), direction(y)));
}

// This power of any Quad is within the range of Wide.
constexpr int kMostMultiplied = 4096;

template <class W>
Complex<W> whole_power(Complex<W> z, int n) {
  if (n < 0) {
    const Complex<W> power = whole_power(z, -n);
    return reciprocal_of(power.re, power.im);
  }
  if (n == 1) return z;
  const auto [x, y] = whole_power(z, n / 2);
  const Complex<W> square{(x - y) * (x + y), 2 * x * y};
  return n % 2 == 0 ? square : square * z;
}

template <class W>
Complex<W> general_power(Complex<W> z, Complex<W> w) {
  const W growth = log_modulus(z.re, z.im);
  const W turns = half_turns(z.im, z.re);
  const W exponent = guarded_exponent(w.re * growth) - guarded_exponent(w.im * turns * half_turn<W>());
  const W angle = guarded_exponent(2 * w.re * turns) + guarded_exponent(2 * w.im * growth / half_turn<W>());
  return unit_at_half_turns(half(angle)) * exp(in_range(exponent));
}

// Where the base is zero, or a part is infinite or NaN. A factor of zero makes any product zero.
Complex<Quad> power_limit(Complex<Quad> z, Complex<Quad> w) {
  const auto times = [](Quad a, Quad b) { return a.is_zero() || b.is_zero() ? Quad(0) : a * b; };
  const auto [growth, angle] = log(z);
  const Quad exponent = times(w.re, growth) - times(w.im, angle);
  const Quad turns = times(w.re, angle / kPi) + times(w.im, growth);
  if (exponent == -kInfinity) return Quad(0);
  if (!turns.is_finite()) return exp(Complex<Quad>{exponent, turns});
  const Complex<Quad> unit = rounded(unit_at_half_turns(Wide(turns)));
  return {times(exp(exponent), unit.re), times(exp(exponent), unit.im)};
}

Complex<Quad> quad_power(Complex<Quad> z, Complex<Quad> w) {
  if (!isfinite(z) || !isfinite(w) || z == Complex<Quad>(0)) return power_limit(z, w);
  const Complex<Wide> base = converted<Wide>(z);
  if (w.im.is_zero() && abs(w.re) <= kMostMultiplied && trunc(w.re) == w.re) {
    return rounded(whole_power(base, static_cast<int>(static_cast<int64_t>(w.re))));
  }
  return rounded(general_power(base, converted<Wide>(w)));
}

Complex<double> quick_power(Complex<double> z, Complex<double> w) {
  if (!is_moderate(z) || !is_moderate(w) || z == Complex<double>(0)) return {kPassOn, kPassOn};
  if (w.im != 0 || std::trunc(w.re) != w.re) return general_power(z, w);
  // Longer products gather too many roundings.
  return size(w.re) <= 3 ? whole_power(z, static_cast<int>(w.re)) : Complex<double>{kPassOn, kPassOn};
}

}  // namespace

Wide half_turns(Wide y, Wide x) {
  const auto acute = [](Wide rise, Wide run) {
    if (rise.is_zero()) return Wide(0);
    return is_smaller(rise, run) ? atan(size(rise / run)) / wide_pi() : Wide(1).scaled(-2);
  };
  const Wide in_quadrant = is_smaller(x, y) ? half(Wide(1)) - acute(x, y) : acute(y, x);
  return signed_as(x.is_negative() ? 1 - in_quadrant : in_quadrant, y);
}

Complex<double> unit_at_half_turns(double t) {
  if (!(size(t) < 0x1p50)) return {kPassOn, kPassOn};
  const double quarters = std::nearbyint(2 * t);
  const Complex<double> rest = unit_at((t - quarters / 2) * half_turn<double>());
  return turned(static_cast<int64_t>(quarters), rest.re, rest.im);
}

Complex<Wide> unit_at_half_turns(Wide t) {
  if (t.exponent() > 127) return {1, 0};
  // The bits above the whole turns are shifted out.
  if (t.exponent() > 0) t = Wide(t.is_negative(), t.significand() << t.exponent(), -127);
  const auto quarters = static_cast<int>(std::nearbyint(2 * t.estimate()));
  const Wide sine = sin_pi(t - half(Wide(quarters)));
  return turned(quarters, square_root(1 - sine * sine), sine);
}

template <class T>
Complex<T> evaluate(Complex<T> z, const Function& function) {
  if constexpr (std::is_same_v<T, Quad>) {
    const Limit limit = function.limit(z.re, z.im);
    return limit ? *limit : rounded(function.wide(Wide(z.re), Wide(z.im)));
  } else {
    if (is_moderate(converted<double>(z))) {
      const Complex<double> result = function.quick(z.re, z.im);
      if (isfinite(result)) return converted<T>(result);
    }
    return converted<T>(evaluate(converted<Quad>(z), function));
  }
}

template Complex<float> evaluate(Complex<float>, const Function&);
template Complex<double> evaluate(Complex<double>, const Function&);
template Complex<Quad> evaluate(Complex<Quad>, const Function&);

}  // namespace working

QT_COMPLEX_FUNCTION(sqrt, working::sqrt_limit, working::root_of);
QT_COMPLEX_FUNCTION(rsqrt, working::rsqrt_limit, working::rsqrt_of);
QT_COMPLEX_FUNCTION(reciprocal, working::reciprocal_limit, working::reciprocal_of);
QT_COMPLEX_FUNCTION(sgn, working::sgn_limit, working::sgn_of);

template <class T>
Complex<T> pow(Complex<T> z, Complex<T> w) {
  using working::converted;
  if (w.im == T{}) {
    if (w.re == T{}) return T(1);
    if (w.re == T(1)) return z;
    if (w.re == T(-1)) return reciprocal(z);
    if (abs(w.re) == T(0.5)) return w.re > T{} ? sqrt(z) : rsqrt(z);
  }
  if constexpr (!std::is_same_v<T, Quad>) {
    const Complex<double> result = working::quick_power(converted<double>(z), converted<double>(w));
    if (isfinite(result)) return converted<T>(result);
  }
  return converted<T>(working::quad_power(converted<Quad>(z), converted<Quad>(w)));
}

template Complex<float> pow(Complex<float>, Complex<float>);
template Complex<double> pow(Complex<double>, Complex<double>);
template Complex<Quad> pow(Complex<Quad>, Complex<Quad>);

}  // namespace qt::math
