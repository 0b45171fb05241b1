// Circular functions, for angles of any size, and their inverses. Errors are in the units of fixed.h, and the bounds
// that rounding is given are in 2^-127.
#include <array>

#include "number/fixed.h"
#include "number/math.h"
#include "number/math_wide.h"
#include "number/rounding.h"
#include "number/series.h"

namespace qt::math {
namespace {

constexpr int kQuarterBits = 11;
static_assert(kSineSteps == 1 << kQuarterBits);

struct SineTables {
  Spacing spacing{precise_pi().scaled(-kQuarterBits - 1)};
  std::array<Fixed, kSineSteps + 1> sines;
  // (r - sin(r)) / r^3 and (1 - cos(r)) / r^2, in powers of -r^2, for r < 2^-10.3.
  Series<4, 2> odd_rest{[](int n) { return inverse_factorial(2 * n + 3); }};
  Series<5, 2> even_rest{[](int n) { return inverse_factorial(2 * n + 2); }};
  // sin(x) / x, likewise, for |x| < 2^-6.
  Series<8, 5> near_zero{[](int n) { return inverse_factorial(2 * n + 1); }};

  // The recurrence of Chebyshev's polynomials.
  SineTables() {
    const Precise cosine = 1 - versine(precise_pi().scaled(-kQuarterBits - 1));
    Precise before = cosine;
    Precise value = 1;
    for (int j = kSineSteps; j > 0; --j) {
      sines[j] = Fixed(value);
      before = std::exchange(value, cosine.scaled(1) * value - before);
    }
    sines[0] = Fixed(0);
    // Every entry must be its own fraction().
    sines[kSineSteps] = sines[kSineSteps] - Fixed(1);
  }
};

[[gnu::always_inline]] inline const SineTables& sine_tables() {
  static const SineTables tables;
  return tables;
}

// sin(x + quarters pi / 2), within 14 units, for |x| < 2^30. With s and c the sine and cosine of a table's angle, it is
// s + c r - r^2 (s even_rest + c r odd_rest).
[[gnu::always_inline]] inline Fixed fixed_sine(Fixed x, uint64_t quarters) {
  const SineTables& tables = sine_tables();
  const auto [count, rest] = tables.spacing.split(x);
  quarters += count >> kQuarterBits;
  const bool falling = quarters % 2 != 0;
  const int64_t j = ((count ^ -int64_t{falling}) & (kSineSteps - 1)) + int64_t{falling};
  const Fixed sine = tables.sines[j];
  const Uint128 square = multiply_high(rest, rest);
  const Uint128 argument = square >> 2 * Fixed::kSmallBits;
  const Uint128 slope = multiply_high(tables.sines[kSineSteps - j].fraction(), rest);
  const Uint128 odd = multiply_high(slope, tables.odd_rest.at<-1>(argument)) >> Fixed::kSmallBits;
  const Uint128 even = multiply_high(sine.fraction(), tables.even_rest.at<-1>(argument));
  const Uint128 bend = multiply_high(square, even + (odd ^ mask_if(falling))) >> (Fixed::kSmallBits - 1);
  return (sine - bend + Fixed(slope).negated_if(falling)).negated_if(quarters % 4 >= 2);
}

// sin(rest + quarters pi / 2), within 3 * 2^-127, for |rest| <= pi / 4.
Wide reduced_sine(Wide rest, uint64_t quarters) {
  const bool is_peak = quarters % 2 != 0;
  if (rest.exponent() > (is_peak ? -65 : Fixed::kLeastExponent)) return fixed_sine(Fixed(rest), quarters).wide();
  const Wide value = is_peak ? 1 : rest * sine_tables().near_zero(-(rest * rest));
  return quarters % 4 < 2 ? value : -value;
}

// sin(x + quarters pi / 2), within 4 * 2^-127, for x >= 0.
[[gnu::always_inline]] inline Wide sine(Wide x, uint64_t quarters) {
  if (x.exponent() < Fixed::kLeastExponent) return reduced_sine(x, quarters);
  if (x.exponent() < Spacing::kMostBits) {
    const Fixed value = fixed_sine(Fixed(x), quarters);
    if (!value.is_small()) return value.wide();
  }
  const Quarters angle = in_quarters(x);
  return reduced_sine(angle.rest.wide(), angle.count + quarters);
}

Precise sine(const Precise& x, uint64_t quarters) {
  const Quarters angle = in_quarters(x.wide());
  quarters += angle.count;
  const Precise drop = versine(angle.rest);
  const Precise value =
      quarters % 2 != 0 ? 1 - drop : square_root(drop * (2 - drop)).with_sign(angle.rest.is_negative());
  return quarters % 4 < 2 ? value : -value;
}

static_assert(kSlopeSteps == 1 << Fixed::kSmallBits);

struct ArctangentTables {
  std::array<Fixed, kSlopeSteps + 1> angles;
  std::array<Fixed, 3> quarter_turns = {Fixed(0), Fixed(precise_pi().scaled(-1)), Fixed(precise_pi())};
  // (r - atan(r)) / r^3, in powers of -r^2, for r < 2^-10.
  Series<6, 2> rest{[](int n) { return Wide(1) / (2 * n + 3); }};
  // atan(x) / x, likewise, for x < 2^-7.
  Series<10, 5> near_zero{[](int n) { return Wide(1) / (2 * n + 1); }};

  // Each angle adds the arctangent of a small ratio to the last. The cubic and later terms need only a Wide.
  ArctangentTables() {
    const Series<8> cubic_on([](int n) { return Wide(1) / (2 * n + 3); });
    Precise angle = 0;
    for (int j = 0; j <= kSlopeSteps; ++j) {
      angles[j] = Fixed(angle);
      const Precise ratio = Precise(kSlopeSteps) / (kSlopeSteps * kSlopeSteps + j * (j + 1));
      const Wide square = ratio.wide() * ratio.wide();
      angle = angle + ratio - Precise(ratio.wide() * square * cubic_on(-square));
    }
  }
};

[[gnu::always_inline]] inline const ArctangentTables& arctangent_tables() {
  static const ArctangentTables tables;
  return tables;
}

// atan(rise / run), within 12 units, for a slope from 2^-8 to 1. With c = j / 1024 just under the slope, it is
// atan(c) + atan(r), where r = (rise - c run) / (run + c rise). The run loses its last bit, which no Quad has.
[[gnu::always_inline]] inline Fixed fixed_arctangent(const ArctangentTables& tables, Wide rise, Wide run) {
  const int gap = run.exponent() - rise.exponent();
  const uint64_t j = (high_word(rise.significand()) >> gap) / ((high_word(run.significand()) >> Fixed::kSmallBits) + 1);
  const Uint128 half_run = run.significand() >> 1;
  // The leading bits overflow, and would have cancelled.
  const Uint128 numerator = (rise.significand() << ((Fixed::kSmallBits - 1 - gap) & 63)) - j * half_run;
  const Uint128 denominator = half_run + multiply_high(rise.significand(), join_words(j << (53 - gap), 0));
  const Uint128 doubling = mask_if(denominator >> 127 == 0);
  const Uint128 rest = divide_fraction(numerator + (numerator & doubling), denominator + (denominator & doubling));
  const Uint128 square = multiply_high(rest, rest);
  const Uint128 cubic = multiply_high(multiply_high(rest, square), tables.rest.at<-1>(square >> 2 * Fixed::kSmallBits));
  return tables.angles[j] + (rest - (cubic >> (2 * Fixed::kSmallBits - 1)));
}

// The angle of the point (x, y), for y >= 0, within 4 * 2^-127. The point is not the origin.
[[gnu::always_inline]] inline Wide angle(Wide y, Wide x) {
  const ArctangentTables& tables = arctangent_tables();
  const bool steep = Wide::smaller_magnitude(x, y);
  const Wide legs[] = {y, x.with_sign(false)};
  const Wide rise = legs[steep ? 1 : 0];
  const Wide run = legs[steep ? 0 : 1];
  const int quarters = int{steep} + 2 * int{x.is_negative() && !steep};
  const auto turned = [&](Fixed acute) {
    return (tables.quarter_turns[quarters] + acute.negated_if(steep != x.is_negative())).wide();
  };
  if (rise.exponent() - run.exponent() >= Fixed::kLeastExponent) return turned(fixed_arctangent(tables, rise, run));
  const Wide slope = rise / run;
  const Wide acute = slope * tables.near_zero(-(slope * slope));
  return quarters == 0 ? acute : turned(Fixed(acute));
}

// The point is turned back by the Wide angle, and a short series gives what is left.
Precise angle(const Precise& y, const Precise& x) {
  if (x.is_negative()) return precise_pi() - angle(y, -x);
  // A tiny slope may be a midpoint between subnormals. Its angle is less, by too little to show in 512 bits.
  if (y.exponent() - x.exponent() < -256) return y / x * (1 - Precise(1).scaled(-400));
  const Precise guess(angle(y.wide(), x.wide()));
  const Precise drop = versine(guess);
  const Precise sine = square_root(drop * (2 - drop));
  const Precise slope = (y * (1 - drop) - x * sine) / (x * (1 - drop) + y * sine);
  return guess + odd_series(slope, -(slope * slope));
}

// sqrt(1 - x^2), within 3 * 2^-127.
template <class T>
T other_leg(const T& x) {
  return square_root((1 - x) * (1 + x));
}

}  // namespace

const Fixed* sine_table() { return sine_tables().sines.data(); }

const Fixed* arctangent_table() { return arctangent_tables().angles.data(); }

Wide sin_pi(Wide x) {
  const int quarters = x.exponent() < -2 ? 0 : 1;
  const Wide rest = (x.with_sign(false) - Wide(quarters).scaled(-1)) * wide_pi();
  return reduced_sine(rest, quarters).with_sign(x.is_negative());
}

Wide atan(Wide t) { return angle(t, 1); }

SineCosine sine_cosine(Quad x) {
  const Wide of_magnitude = sine(Wide(abs(x)), 0);
  return {x.is_negative() ? -of_magnitude : of_magnitude, sine(Wide(abs(x)), 1)};
}

Quad sin(Quad x) {
  if (!x.is_finite()) return Quad::nan();
  const auto formula = [](auto a) { return sine(a, 0); };
  return odd_in(x, correctly_rounded(4, formula, abs(x)));
}

Quad cos(Quad x) {
  if (!x.is_finite()) return Quad::nan();
  const auto formula = [](auto a) { return sine(a, 1); };
  return correctly_rounded(4, formula, abs(x));
}

Quad tan(Quad x) {
  if (!x.is_finite()) return Quad::nan();
  const auto formula = [](auto a) { return sine(a, 0) / sine(a, 1); };
  return odd_in(x, correctly_rounded(9, formula, abs(x)));
}

Quad asin(Quad x) {
  if (!(abs(x) <= 1)) return Quad::nan();
  const auto formula = [](auto a) { return angle(a, other_leg(a)); };
  return odd_in(x, correctly_rounded(8, formula, abs(x)));
}

Quad acos(Quad x) {
  if (!(abs(x) <= 1)) return Quad::nan();
  const auto formula = [](auto a) { return angle(other_leg(a), a); };
  return correctly_rounded(8, formula, x);
}

Quad atan(Quad x) { return atan2(x, 1.0); }

Quad atan2(Quad y, Quad x) {
  if (x.is_finite() && y.is_finite() && !y.is_zero()) {
    const auto formula = [](auto b, auto a) { return angle(b, a); };
    return odd_in(y, correctly_rounded(4, formula, abs(y), x));
  }
  if (x.is_nan() || y.is_nan()) return Quad::nan();
  // The other cases are multiples of pi / 4.
  const int from_axis = !y.is_inf() ? 0 : x.is_inf() ? 1 : 2;
  return odd_in(y, (wide_pi() * (x.is_negative() ? 4 - from_axis : from_axis)).scaled(-2).rounded());
}

}  // namespace qt::math
