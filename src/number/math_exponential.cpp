// Quad exponentials, logarithms and powers: a table of 256 steps, then a short series.
#include <array>

#include "number/math.h"
#include "number/math_wide.h"
#include "number/series.h"

namespace qt::math {
namespace {

constexpr int kStepBits = 8;
constexpr int kSteps = 1 << kStepBits;

// The head has 96 bits, so its product with a step count is exact.
Wide ln2_head() { return {false, join_words(0xb17217f7d1cf79ab, 0xc9e3b39800000000), -128}; }
Wide ln2_tail() { return {false, join_words(0xfcbdabd03cd0c99c, 0xa62d8b628345d6e3), -230}; }
Wide ln2() { return {false, join_words(0xb17217f7d1cf79ab, 0xc9e3b39803f2f6af), -128}; }
Wide log2_e() { return {false, join_words(0xb8aa3b295c17f0bb, 0xbe87fed0691d3e89), -127}; }
Wide log10_e() { return {false, join_words(0xde5bd8a937287195, 0x355baaafad33dc32), -129}; }

struct ExpTables {
  // expm1(r) / r, for |r| <= ln 2 / 512.
  Series<11> series{[](int n) { return inverse_factorial(n + 1); }};
  // 2^(j / 256) - 1, for j from -128 to 127.
  std::array<Wide, kSteps> steps;

  ExpTables() {
    const Series<27> long_series([](int n) { return inverse_factorial(n + 1); });
    for (int j = 0; j < kSteps; ++j) {
      const Wide x = (ln2() * (j - kSteps / 2)).scaled(-kStepBits);
      steps[j] = x * long_series(x);
    }
  }
};

// exp(x) = 2^power * (1 + excess).
struct Exponential {
  int power;
  Wide excess;
};

Exponential exponential(Wide x) {
  static const ExpTables tables;
  constexpr double steps_per_unit = kSteps / 0.6931471805599453;
  const auto count = static_cast<int>(std::lrint(x.estimate() * steps_per_unit));
  const Wide steps = Wide(count).scaled(-kStepBits);
  const Wide rest = x - steps * ln2_head() - steps * ln2_tail();
  const Wide small = rest * tables.series(rest);
  const int centred = count + kSteps / 2;
  const Wide large = tables.steps[centred & (kSteps - 1)];
  return {centred >> kStepBits, large + (small + large * small)};
}

struct LogTables {
  // The centres are j / 256, from 3/4 to 3/2.
  static constexpr int kFirst = kSteps * 3 / 4;
  struct Entry {
    Wide inverse;
    Wide logarithm;
  };
  // -log(1 - r) / r, for |r| <= 1 / 384.
  Series<15> series{[](int n) { return Wide(1) / (n + 1); }};
  std::array<Entry, kFirst + 1> entries;

  LogTables() {
    const Series<28> atanh_series([](int n) { return Wide(1) / (2 * n + 1); });
    for (int j = kFirst; j <= 2 * kFirst; ++j) {
      const Wide ratio = Wide(j - kSteps) / (j + kSteps);
      entries[j - kFirst] = {Wide(kSteps) / j, (ratio * atanh_series(ratio * ratio)).scaled(1)};
    }
  }
};

// log(1 + x), for x from -1/4 to 1/2.
Wide log_near_one(Wide x) {
  static const LogTables tables;
  const auto step = static_cast<int>(std::lrint(x.estimate() * kSteps));
  const LogTables::Entry& entry = tables.entries[step + kSteps - LogTables::kFirst];
  const Wide rest = (x - Wide(step).scaled(-kStepBits)) * entry.inverse;
  return entry.logarithm + rest * tables.series(-rest);
}

template <class F>
Quad logarithm(Quad x, const F& finish) {
  if (x.is_zero()) return Quad::infinity(true);
  if (x.is_negative() || x.is_nan()) return Quad::nan();
  return x.is_inf() ? x : finish(log(Wide(x))).rounded();
}

// Each squaring doubles the error, so this is for small counts. Exact results stay exact.
Wide whole_power(Wide base, int64_t count) {
  Wide result = 1;
  for (int64_t rest = std::abs(count); rest != 0; rest >>= 1, base = base * base) {
    if (rest % 2 != 0) result = result * base;
  }
  return count < 0 ? 1 / result : result;
}

Quad power_of_magnitude(Quad x, Quad y) {
  constexpr int small_count = 256;
  if (x == 1) return 1;
  const Quad limit = (x > 1) == (y > 0) ? Quad::infinity() : Quad(0);
  if (x.is_zero() || x.is_inf() || y.is_inf()) return limit;
  if (abs(y) <= small_count && trunc(y) == y) return whole_power(Wide(x), static_cast<int64_t>(y)).rounded();
  // The absolute error of y log x is the relative error of the result.
  const Wide exponent = Wide(y) * log(Wide(x));
  if (exponent.exponent() < 8) return exp(exponent).rounded();
  return exponent.exponent() < 14 ? pow_precisely(x, y) : limit;
}

}  // namespace

Wide exp(Wide x) {
  const Exponential parts = exponential(x);
  return (1 + parts.excess).scaled(parts.power);
}

Wide expm1(Wide x) {
  const Exponential parts = exponential(x);
  return parts.power == 0 ? parts.excess : (1 + parts.excess).scaled(parts.power) - 1;
}

Wide log(Wide x) {
  const bool past_three_halves = x.scaled(-x.exponent()).fixed_point(1) == 3;
  const int power = x.exponent() + (past_three_halves ? 1 : 0);
  return ln2() * power + log_near_one(x.scaled(-power) - 1);
}

Wide log1p(Wide x) { return x.exponent() < -2 ? log_near_one(x) : log(1 + x); }

Quad exp(Quad x) { return x.is_nan() ? x : exp(saturated(x)).rounded(); }

Quad exp2(Quad x) {
  if (x.is_nan()) return x;
  const Wide exponent = saturated(x);
  const auto whole = static_cast<int>(std::lrint(exponent.estimate()));
  return exp((exponent - whole) * ln2()).scaled(whole).rounded();
}

Quad expm1(Quad x) { return x.is_nan() || x.is_zero() ? x : expm1(saturated(x)).rounded(); }

Quad log(Quad x) {
  return logarithm(x, [](Wide natural) { return natural; });
}

Quad log2(Quad x) {
  return logarithm(x, [](Wide natural) { return natural * log2_e(); });
}

Quad log10(Quad x) {
  return logarithm(x, [](Wide natural) { return natural * log10_e(); });
}

Quad log1p(Quad x) {
  if (x.is_zero()) return x;
  return x > -1 && x.is_finite() ? log1p(Wide(x)).rounded() : log(x + 1);
}

Quad pow(Quad x, Quad y) {
  if (y.is_zero() || x == 1) return 1;
  if (x.is_nan() || y.is_nan()) return Quad::nan();
  if (!x.is_negative()) return power_of_magnitude(x, y);
  const bool whole = trunc(y) == y;
  if (!whole && x.is_finite() && !x.is_zero()) return Quad::nan();
  const bool odd = whole && trunc(ldexp(y, -1)) != ldexp(y, -1);
  return odd ? -power_of_magnitude(-x, y) : power_of_magnitude(-x, y);
}

}  // namespace qt::math
