// How the complex functions are evaluated. Each is one formula for finite arguments, which pays no heed to overflow.
// It runs in Wide, whose exponent cannot overflow and whose spare bits absorb the roundings. A float or a double of
// moderate size tries it in double first, where a step that would lose digits gives NaN, and so passes it on to Wide.
#pragma once

#include <limits>
#include <optional>

#include "number/complex_math.h"
#include "number/math_wide.h"
#include "number/precise.h"

// Compiles a function of complex_math.h for each precision. The formula names a template, so it takes no parentheses.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define QT_COMPLEX_FUNCTION(name, limit, formula)                         \
  template <class T>                                                      \
  Complex<T> name(Complex<T> z) {                                         \
    return working::evaluate(z, {limit, formula<double>, formula<Wide>}); \
  }                                                                       \
  template Complex<float> name(Complex<float>);                           \
  template Complex<double> name(Complex<double>);                         \
  template Complex<Quad> name(Complex<Quad>)
// NOLINTEND(bugprone-macro-parentheses)

namespace qt::math::working {

// The value at a pole, or where a part is infinite or NaN. Elsewhere there is none.
using Limit = std::optional<Complex<Quad>>;

struct Function {
  Limit (*limit)(Quad x, Quad y);
  Complex<double> (*quick)(double x, double y);
  Complex<Wide> (*wide)(Wide x, Wide y);
};

template <class T>
Complex<T> evaluate(Complex<T> z, const Function& function);

constexpr double kPassOn = std::numeric_limits<double>::quiet_NaN();
constexpr Quad kNan = Quad::nan();
constexpr Quad kInfinity = Quad::infinity();

inline bool are_finite(Quad x, Quad y) { return x.is_finite() && y.is_finite(); }

// What follows gives double and Wide the same functions.

template <class W>
W narrowed(Wide x) {
  if constexpr (std::is_same_v<W, Wide>) {
    return x;
  } else {
    return static_cast<double>(x.rounded());
  }
}
template <class W>
W half_turn() {
  static const W value = narrowed<W>(wide_pi());
  return value;
}

inline bool is_zero(double x) { return x == 0; }
inline bool is_zero(Wide x) { return x.is_zero(); }
inline bool is_negative(double x) { return std::signbit(x); }
inline bool is_negative(Wide x) { return x.is_negative(); }
inline double size(double x) { return std::abs(x); }
inline Wide size(Wide x) { return x.with_sign(false); }
// Whether |a| < |b|.
inline bool is_smaller(double a, double b) { return size(a) < size(b); }
inline bool is_smaller(Wide a, Wide b) { return Wide::smaller_magnitude(a, b); }
inline double half(double x) { return x / 2; }
inline Wide half(Wide x) { return x.scaled(-1); }
template <class W>
W signed_as(W x, W sign) {
  return is_negative(x) == is_negative(sign) ? x : -x;
}

// a + b, for rounded terms that may cancel.
inline double guarded_sum(double a, double b) { return 2 * size(a + b) < std::max(size(a), size(b)) ? kPassOn : a + b; }
inline Wide guarded_sum(Wide a, Wide b) { return a + b; }

// An exponent that is rounded itself magnifies its error, so a double must be small.
inline double guarded_exponent(double x) { return size(x) <= 2 ? x : kPassOn; }
inline Wide guarded_exponent(Wide x) { return x; }

// Exponentials are kept small enough to be squared. Past 2^16, a Wide one is out of range whatever multiplies it.
inline double in_range(double x) { return size(x) < 256 ? x : kPassOn; }
inline Wide in_range(Wide x) { return x.exponent() < 16 ? x : Wide(x.is_negative(), 1, 16); }

inline double square_root(double x) { return std::sqrt(x); }

// The angle of the point (x, y), in radians and in half turns. The second is exact on the axes and the diagonals.
Wide half_turns(Wide y, Wide x);
inline double half_turns(double y, double x) { return std::atan2(y, x) / half_turn<double>(); }
inline Wide radians(Wide y, Wide x) { return half_turns(y, x) * wide_pi(); }
inline double radians(double y, double x) { return std::atan2(y, x); }

// exp(i y), for a y that is an argument of the function.
inline Complex<double> unit_at(double y) { return {std::cos(y), std::sin(y)}; }
inline Complex<Wide> unit_at(Wide y) {
  const auto [sine, cosine] = sine_cosine(y.rounded());
  return {cosine, sine};
}

// exp(i pi t), exact where 2 t is whole.
Complex<double> unit_at_half_turns(double t);
Complex<Wide> unit_at_half_turns(Wide t);

// The principal square root of x + i y.
template <class W>
Complex<W> root_of(W x, W y) {
  const W larger = square_root(half(size(x) + square_root(x * x + y * y)));
  if (is_zero(larger)) return {larger, y};
  const W smaller = half(size(y) / larger);
  return is_negative(x) ? Complex<W>{smaller, signed_as(larger, y)} : Complex<W>{larger, signed_as(smaller, y)};
}

// log |x + i y|, away from the origin. It is in complex_math_logarithmic.cpp.
template <class W>
W log_modulus(W x, W y);

}  // namespace qt::math::working
