// The error function, its complement and its inverse.
#include <limits>

#include "number/math.h"
#include "number/math_wide.h"

namespace qt::math {
namespace {

// Under this, 1 - erf loses at most five bits. Over it, the continued fraction is short enough.
constexpr double kTailStart = 1.5;
// Past this, erfc has vanished.
constexpr int kTailEnd = 110;

// exp(-x^2) / sqrt(pi). The square of the leading half of x is exact.
Wide bell(Quad x) {
  static const Wide root_pi = square_root(wide_pi());
  const Wide head(Quad::from_bits(x.bits() & ~low_bits(56)));
  return exp(-(head * head)) * exp((head - Wide(x)) * (head + Wide(x))) / root_pi;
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
  return (sum * bell(x)).scaled(1);
}

// erfc, by Laplace's continued fraction (DLMF 7.9.1), from the inside out.
Wide tail(Quad x) {
  if (x > kTailEnd) return 0;
  const Wide wide(x);
  Wide numerator = wide;
  Wide denominator = 1;
  for (int k = 40 + static_cast<int>(1200 / (wide * wide).estimate()); k > 0; --k) {
    denominator = std::exchange(numerator, wide * numerator + (denominator * k).scaled(-1));
  }
  return bell(x) * denominator / numerator;
}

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

Quad erf(Quad x) {
  if (x.is_nan()) return x;
  return copysign((abs(x) < kTailStart ? centre(abs(x)) : 1 - tail(abs(x))).rounded(), x);
}

Quad erfc(Quad x) {
  if (x.is_nan()) return x;
  const Wide beyond = abs(x) < kTailStart ? 1 - centre(abs(x)) : tail(abs(x));
  return (x.is_negative() ? 2 - beyond : beyond).rounded();
}

Quad erfinv(Quad y) { return invert_erf(y); }

double erfinv(double y) { return invert_erf(y); }

}  // namespace qt::math
