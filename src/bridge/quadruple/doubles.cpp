#include "bridge/quadruple/doubles.h"

#include <array>
#include <cfloat>
#include <cmath>

#include "bridge/r.h"
#include "number/decimal.h"

namespace qt::bridge {
namespace {

constexpr int kTypedDigits = 12;
// Up to here, a quad holds a power of ten exactly.
constexpr int kExactTens = 48;

struct PowersOfTen {
  std::array<Quad, kExactTens + 1> quads{1};
  std::array<double, kExactTens + 1> doubles{1};

  PowersOfTen() {
    for (int i = 1; i <= kExactTens; ++i) {
      quads[i] = quads[i - 1] * 10;
      doubles[i] = static_cast<double>(quads[i]);
    }
  }
};

// R's own parser misrounds a few numbers, such as 4.91e-6, by one step.
bool r_reads_as(Quad decimal, double x) {
  const auto nearest = static_cast<double>(decimal);
  if (nearest == x) return true;
  constexpr int steps = 4;
  return std::abs(nearest - x) <= steps * std::abs(std::nextafter(x, 0) - x) &&
         R_strtod(significant_text(decimal, kTypedDigits).c_str(), nullptr) == x;
}

// By way of text, for sizes at which the powers of ten are inexact.
Quad typed_value_of_extreme(double x) {
  const std::string shortest = shortest_text(x, {DBL_MANT_DIG, DBL_MAX_EXP - 1});
  const Quad decimal = *parse_number(significant_text(*parse_number(shortest), kTypedDigits));
  return r_reads_as(decimal, x) ? decimal : Quad(x);
}

}  // namespace

double nearest_double(Quad x) { return x.is_nan() ? (is_missing(x) ? NA_REAL : R_NaN) : static_cast<double>(x); }

Quad binary_value(double x) { return std::isnan(x) ? (R_IsNA(x) != 0 ? kMissing : Quad::nan()) : Quad(x); }

Quad typed_value(double x) {
  if (!std::isfinite(x) || (std::abs(x) <= 0x1p53 && x == std::trunc(x))) return binary_value(x);
  int twos = 0;
  if (std::abs(std::frexp(x, &twos)) == 0.5) return x;
  const int tens = kTypedDigits - 1 - static_cast<int>(std::floor(std::log10(std::abs(x))));
  if (std::abs(tens) > kExactTens) return typed_value_of_extreme(x);

  static const PowersOfTen powers;
  const double scaled = tens >= 0 ? x * powers.doubles[tens] : x / powers.doubles[-tens];
  const double digits = std::nearbyint(scaled);
  // A few roundings of a number under 1e12 move it by less than this.
  constexpr double slack = 1e-3;
  if (std::abs(scaled - digits) > slack) return x;
  const Quad decimal = tens >= 0 ? Quad(digits) / powers.quads[tens] : Quad(digits) * powers.quads[-tens];
  return r_reads_as(decimal, x) ? decimal : Quad(x);
}

}  // namespace qt::bridge
