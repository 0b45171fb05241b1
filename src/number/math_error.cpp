// The error function, its complement and its inverse.
#include <limits>
#include <vector>

#include "number/math.h"
#include "number/math_wide.h"
#include "number/series.h"

namespace qt::math {
namespace {

// Over this, 1 - erfc loses at most three bits.
constexpr double kTailStart = 0.125;
// Past this, erfc has vanished.
constexpr int kTailEnd = 110;

Wide inverse_root_pi() {
  static const Wide value = 1 / square_root(wide_pi());
  return value;
}

// exp(-x^2). The square of the leading half of x is exact.
Wide bell(Quad x) {
  const Wide head(Quad::from_bits(x.bits() & ~low_bits(56)));
  const Wide rest = (head - Wide(x)) * (head + Wide(x));
  return exp(-(head * head)) * (1 + rest * (1 + rest.scaled(-1)));
}

// For x >= 0, by a series of positive terms (DLMF 7.6.2).
Wide centre(Quad x) {
  const Wide ratio = (Wide(x) * Wide(x)).scaled(1);
  Wide sum(x);
  Wide term(x);
  for (int n = 3; !term.is_zero() && term.exponent() > sum.exponent() - 128; n += 2) {
    term = term * ratio / n;
    sum = sum + term;
  }
  return (sum * bell(x) * inverse_root_pi()).scaled(1);
}

// From here on, the asymptotic series of erfcx reaches 2^-128 (DLMF 7.12.1).
constexpr int kAsymptoticStart = 12;

Wide asymptotic_erfcx(Wide x) {
  const Wide inverse = 1 / x;
  const Wide ratio = -(inverse * inverse).scaled(-1);
  Wide sum = 0;
  Wide term = ratio;
  for (int n = 3; term.exponent() > -128; n += 2) {
    sum = sum + term;
    term = term * (ratio * n);
  }
  return (1 + sum) * inverse * inverse_root_pi();
}

// Taylor series of erfcx, from y' = 2 x y - 2 / sqrt(pi). Each gives the value at the next centre down, the direction
// in which errors die away.
class ErfcxTable {
 public:
  ErfcxTable() {
    Wide value = asymptotic_erfcx(kAsymptoticStart);
    for (int j = kLast; j >= 0; --j) {
      const Wide x = Wide(j).scaled(-kStepBits);
      // Of powers of the distance below x, and relative to the value.
      std::array<Wide, kTermsOfWholeStep> terms = {1, (inverse_root_pi() / value - x).scaled(1)};
      for (int n = 2; n < kTermsOfWholeStep; ++n) terms[n] = (terms[n - 2] - x * terms[n - 1]).scaled(1) / n;
      entries_.push_back({value, Series<kTermsOfHalfStep>([&](int n) { return terms[n]; })});
      Wide growth = 0;
      for (int n = kTermsOfWholeStep - 1; n > 0; --n) growth = (growth + terms[n]).scaled(-kStepBits);
      value = value + value * growth;
    }
  }

  Wide operator()(Wide x) const {
    const int j = static_cast<int>(x.fixed_point(kStepBits + 1) + 1) / 2;
    const Entry& entry = entries_[kLast - j];
    return entry.value * entry.series(Wide(j).scaled(-kStepBits) - x);
  }

 private:
  static constexpr int kStepBits = 4;
  static constexpr int kLast = kAsymptoticStart << kStepBits;
  static constexpr int kTermsOfHalfStep = 21;
  static constexpr int kTermsOfWholeStep = 26;
  struct Entry {
    Wide value;
    Series<kTermsOfHalfStep> series;
  };

  std::vector<Entry> entries_;
};

// erfc, for x >= 0.
Wide tail(Quad x) { return x > kTailEnd ? 0 : bell(x) * erfcx(Wide(x)); }

// Halley's iteration, from Winitzki's approximation.
template <class T>
T invert_erf(T y) {
  const T a = abs(y);
  if (!(a < 1)) return a == 1 ? copysign(std::numeric_limits<T>::infinity(), y) : std::numeric_limits<T>::quiet_NaN();
  static const auto half_root_pi = static_cast<T>(square_root(wide_pi()).scaled(-1).rounded());
  T x = a * half_root_pi;
  if (a > 0.01) {
    const double logarithm = std::log(static_cast<double>((1 - a) * (1 + a)));
    constexpr double fit = 0.147;
    const double middle = 2 / (static_cast<double>(kPi) * fit) + logarithm / 2;
    x = std::sqrt(std::sqrt(middle * middle - logarithm / fit) - middle);
  }
  constexpr int most_steps = 8;
  for (int step = 0; step < most_steps; ++step) {
    const T newton = (a < 0.5 ? erf(x) - a : (1 - a) - erfc(x)) * half_root_pi * exp(x * x);
    x -= newton / (1 + x * newton);
    if (abs(newton) <= ldexp(x, -std::numeric_limits<T>::digits / 2)) break;
  }
  return copysign(x, y);
}

}  // namespace

Wide erfcx(Wide x) {
  static const ErfcxTable table;
  return (x - kAsymptoticStart).is_negative() ? table(x) : asymptotic_erfcx(x);
}

Quad erf(Quad x) {
  if (x.is_nan()) return x;
  return copysign((abs(x) < kTailStart ? centre(abs(x)) : 1 - tail(abs(x))).rounded(), x);
}

Quad erfc(Quad x) {
  if (x.is_nan()) return x;
  const Wide beyond = tail(abs(x));
  return (x.is_negative() ? 2 - beyond : beyond).rounded();
}

Quad erfinv(Quad y) { return invert_erf(y); }

double erfinv(double y) { return invert_erf(y); }

}  // namespace qt::math
