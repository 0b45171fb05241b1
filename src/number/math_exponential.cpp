// Exponentials, logarithms and powers, from one table of 2^(j / 1024). Errors are in the units of fixed.h, and the
// bounds that rounding is given are in 2^-127.
#include <array>

#include "number/fixed.h"
#include "number/math.h"
#include "number/math_wide.h"
#include "number/rounding.h"
#include "number/series.h"

namespace qt::math {
namespace {

constexpr int kStepBits = 10;
static_assert(kPowerSteps == 1 << kStepBits);
// The logarithm sorts its arguments into cells by this many bits after the leading one.
constexpr int kCellBits = 12;

struct ExpTables {
  Spacing spacing{precise_ln2().scaled(-kStepBits)};
  std::array<Fixed, kPowerSteps + 1> powers;
  // For each cell of [1/2, 1), the first power that takes all of it to 1 or more.
  std::array<uint16_t, 1 << kCellBits> reciprocals;
  // (expm1(r) - r) / r^2 and (log(1 - r) + r) / -r^2, for r < 2^-10.
  Series<9, 4> exp_rest{[](int n) { return inverse_factorial(n + 2); }};
  Series<12, 5> log_rest{[](int n) { return Wide(1) / (n + 2); }};
  // expm1(x) / x and log(1 - x) / -x, for |x| <= 2^-7.
  Series<14, 9> exp_near_zero{[](int n) { return inverse_factorial(n + 1); }};
  Series<19, 10> log_near_one{[](int n) { return Wide(1) / (n + 1); }};

  ExpTables() {
    const Precise ratio = exp(precise_ln2().scaled(-kStepBits));
    Precise power = 1;
    for (int j = 0; j < kPowerSteps; ++j, power = power * ratio) powers[j] = Fixed(power);
    powers[kPowerSteps] = Fixed(Precise(2));
    for (size_t cell = 0; cell < reciprocals.size(); ++cell) {
      const double start = std::ldexp(reciprocals.size() + cell, -kCellBits);
      reciprocals[cell] = static_cast<uint16_t>(std::ceil(kPowerSteps * (1 - std::log2(start))));
    }
  }
};

[[gnu::always_inline]] inline const ExpTables& exp_tables() {
  static const ExpTables tables;
  return tables;
}

// exp(x) = 2^power * value, where the value is from 1 to just over 2.
struct Exponential {
  int power;
  Fixed value;

  [[gnu::always_inline]] Wide wide() const { return value.wide().scaled(power); }
};

// The value is within 12 units, relatively: 3 from the rest, 5 from its series, and 4 from the entry and its product.
[[gnu::always_inline]] inline Exponential exponential(Fixed x) {
  const ExpTables& tables = exp_tables();
  const auto [count, rest] = tables.spacing.split(x);
  const Fixed entry = tables.powers[count & (kPowerSteps - 1)];
  const Uint128 growth = rest + times_square(rest, tables.exp_rest.at<1>(rest >> Fixed::kSmallBits));
  return {static_cast<int>(count >> kStepBits), entry + growth + multiply_high(entry.fraction(), growth)};
}

// Within 10 units. With x = m 2^e, and m 2^(j / 1024) = 1 + r, it is (e - j / 1024) log(2) + log(1 + r).
[[gnu::always_inline]] inline Fixed logarithm(Wide x) {
  const ExpTables& tables = exp_tables();
  const int j = tables.reciprocals[high_word(x.significand()) << 1 >> (64 - kCellBits)];
  const Fixed entry = tables.powers[j];
  // The 1 overflows and is gone.
  const Uint128 rest = multiply_high(x.significand(), entry.low) + x.significand() * static_cast<uint64_t>(entry.high);
  const Uint128 small = rest - times_square(rest, tables.log_rest.at<-1>(rest >> Fixed::kSmallBits));
  return tables.spacing.times(int64_t{x.exponent() + 1} * kPowerSteps - j) + small;
}

// 1 - |x|, for 1/2 <= |x| < 1. Wide's own subtraction would drop the last bit of x.
Wide gap_under_one(Wide x) { return {false, -x.significand(), -128}; }

Wide small_log1p(Wide x) { return x * exp_tables().log_near_one(-x); }

[[gnu::always_inline]] inline Wide wide_log(Wide x) {
  // This counts steps of 2^-7 above 1, and of 2^-8 below it.
  const int64_t place = int64_t{x.exponent() - 1} * 128 + static_cast<int64_t>(x.significand() >> 120);
  if (place < -2 || place > 0) return logarithm(x).wide();
  return small_log1p(place == 0 ? x - 1 : -gap_under_one(x));
}

Quad log_of_special(Quad x) { return x.is_zero() ? Quad::infinity(true) : x > 0 ? x : Quad::nan(); }

template <int Base>
const Precise& inverse_log() {
  static const Precise value = 1 / log(Precise(Base));
  return value;
}

template <int Base>
Quad log_to_base(Quad x) {
  if (!is_positive_and_finite(x)) return log_of_special(x);
  const auto formula = [](auto a) { return log(a) * like(a, inverse_log<Base>()); };
  return correctly_rounded(5, formula, x);
}

// For a finite x > 0 and a finite y. The absolute error of y log(x) is the relative error of the result.
[[gnu::always_inline]] inline Quad finite_power(Quad x, Quad y) {
  const auto second = [x, y] { return exp(Precise(y) * log(Precise(x))); };
  const auto out_of_range = [](bool negative) { return negative ? Quad::zero() : Quad::infinity(); };
  constexpr int range_bits = 14;
  if (y.biased_exponent() >= Quad::kBias + 16) {
    const Wide exponent = Wide(y) * log(Wide(x));
    if (exponent.exponent() >= range_bits) return out_of_range(exponent.is_negative());
    return rounded_or(exp(exponent), 6 + 4 * low_word(exponent.fixed_point(0)), second);
  }
  const Fixed base = logarithm(Wide(x));
  const Fixed factor{Wide(y)};
  const Fixed exponent = base * factor;
  if (std::abs(exponent.high) >> (Fixed::kSmallBits + range_bits) != 0) return out_of_range(exponent.high < 0);
  // Each factor's error is multiplied by the other factor. The 32 covers that of the product and the exponential.
  const int64_t units = ((10 * std::abs(factor.high) + std::abs(base.high)) >> Fixed::kSmallBits) + 32;
  return rounded_or(exponential(exponent).wide(), 2 + (units >> (Fixed::kFractionBits - 127)), second);
}

Quad special_power(Quad x, Quad y) {
  if (y.is_zero() || x == 1) return 1;
  if (x.is_nan() || y.is_nan()) return Quad::nan();
  if (!x.is_negative()) return (x > 1) == (y > 0) ? Quad::infinity() : Quad(0);
  const bool whole = trunc(y) == y;
  if (!whole && x.is_finite() && !x.is_zero()) return Quad::nan();
  const bool odd = whole && trunc(ldexp(y, -1)) != ldexp(y, -1);
  return odd ? -pow(-x, y) : pow(-x, y);
}

}  // namespace

const Fixed* power_table() { return exp_tables().powers.data(); }

Wide exp(Wide x) { return x.exponent() < -128 ? 1 : exponential(Fixed(x)).wide(); }

Wide expm1(Wide x) {
  if (x.exponent() < Fixed::kLeastExponent) return x * exp_tables().exp_near_zero(x);
  const auto [power, value] = exponential(Fixed(x));
  constexpr int far = 40;
  if (std::abs(power) > far) return value.wide().scaled(power) - 1;
  return (value - Fixed(Wide(1).scaled(-power))).wide().scaled(power);
}

Wide log(Wide x) { return wide_log(x); }

Wide log1p(Wide x) {
  if (x.exponent() < Fixed::kLeastExponent) return small_log1p(x);
  if (x.is_negative() && x.exponent() == -1) return log(gap_under_one(x));
  const Wide sum = 1 + x;
  // The sum may drop the last bits of x, though not of a Quad, and they matter where the logarithm is small.
  if (x.exponent() > 0 || low_word(x.significand()) % 256 == 0) return log(sum);
  return (logarithm(sum) + Fixed((x - (sum - 1)) / sum)).wide();
}

Quad exp(Quad x) {
  if (x.is_nan()) return x;
  return rounded_or(exponential(Fixed(saturated(x))).wide(), 2, [x] { return exp(Precise(x)); });
}

Quad exp2(Quad x) {
  if (x.is_nan()) return x;
  const auto whole = static_cast<int>(static_cast<int64_t>(within_range(x)));
  const auto formula = [whole](auto a) { return exp((a - whole) * like(a, precise_ln2())).scaled(whole); };
  return correctly_rounded(3, formula, within_range(x));
}

Quad expm1(Quad x) {
  if (x.is_nan()) return x;
  const auto formula = [](auto a) { return expm1(a); };
  return correctly_rounded(3, formula, within_range(x));
}

Quad log(Quad x) {
  if (!is_positive_and_finite(x)) return log_of_special(x);
  return rounded_or(wide_log(Wide(x)), 3, [x] { return log(Precise(x)); });
}

Quad log2(Quad x) { return log_to_base<2>(x); }

Quad log10(Quad x) { return log_to_base<10>(x); }

Quad log1p(Quad x) {
  if (!x.is_finite() || (x.is_negative() && x.biased_exponent() >= Quad::kBias)) return log_of_special(x + 1);
  const auto formula = [](auto a) { return log1p(a); };
  return correctly_rounded(3, formula, x);
}

Quad pow(Quad x, Quad y) {
  return is_positive_and_finite(x) && y.is_finite() ? finite_power(x, y) : special_power(x, y);
}

}  // namespace qt::math
