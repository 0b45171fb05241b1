// First passes for a vector of quads at a time: the quotient, the root, and the four functions from which the other
// elementary ones are made. They read the tables of number/fixed.h, but take the nearest entry, since signs are free.
#pragma once

#include "cpu/simd/triple.h"

namespace qt::cpu {
namespace {

// A first pass has at most a dozen steps of about 2^-137 that its later factors do not damp. The late terms of a
// series, in doubles or left out, add under 2^-134. The worst total that MPFR has shown is about a tenth of this bound.
inline constexpr double kTripleError = 0x1p-131;

struct Approximation {
  Scaled number;
  Doubles error;  // Absolute, before the scaling.
};

[[gnu::always_inline]] inline Approximation approximately(Triple value, Doubles exponent = Doubles{}) {
  return {{value, exponent}, splat(kTripleError)};
}
[[gnu::always_inline]] inline Approximation approximately(Scaled x) { return approximately(x.value, x.exponent); }

// A series whose nth coefficient is 1 / divisor(n), for a small x. The terms from Long on need only doubles.
template <int Terms, int Long, int64_t (*Divisor)(int)>
[[gnu::always_inline]] inline Triple series(Triple x) {
  static constexpr auto coefficients = [] {
    std::array<Limbs, Terms> limbs{};
    for (int n = 0; n < Terms; ++n) {
      Int128 rest = 1;
      double unit = 1;
      for (double& limb : limbs[n]) {
        const Int128 digit = (rest << kTripleLimbBits) / Divisor(n);
        rest = (rest << kTripleLimbBits) % Divisor(n);
        unit *= kHeadUnit;
        limb = static_cast<double>(digit) * unit;
      }
    }
    return limbs;
  }();
  Doubles late{};
#pragma GCC unroll 16
  for (int n = Terms - 1; n >= Long; --n) late = late * x.estimate() + (coefficients[n][0] + coefficients[n][1]);
  Triple sum = aligned(late);
#pragma GCC unroll 16
  for (int n = Long - 1; n >= 0; --n) sum = multiply_add(sum, x, triple_of(coefficients[n]));
  return sum;
}

template <int First, int Step>
constexpr int64_t factorials(int n) {
  int64_t product = 1;
  for (int i = 2; i <= First + Step * n; ++i) product *= i;
  return product;
}
template <int First, int Step>
constexpr int64_t whole_numbers(int n) {
  return First + Step * n;
}

// As a loose triple, if it is under about 2^29.
[[gnu::always_inline]] inline Triple unscaled(Scaled x) {
  return only_where(x.exponent < 27, x.value * two_to(x.exponent));
}

// x = count * spacing + rest, where the count is the nearest. The spacing is under 2^-10.
struct Steps {
  Doubles count;
  Triple rest;
};
[[gnu::always_inline]] inline Steps in_steps(Triple loose, const Limbs& spacing) {
  const Doubles count = nearest(loose.estimate() * (1 / (spacing[0] + spacing[1])), 1);
  // This cancels, so it is exact.
  loose.head = Level::fma(-count, splat(spacing[0]), loose.head);
  const Triple x = aligned(loose);
  Doubles head = x.head + bias_for(kHeadUnit);
  Doubles middle = x.middle + bias_for(kMiddleUnit);
  const Doubles carry = add_product(head, -count, splat(spacing[1]));
  const Doubles tail = add_product(middle, -count, splat(spacing[2])) + x.tail - count * spacing[3];
  return {count, {head - bias_for(kHeadUnit), middle - bias_for(kMiddleUnit) + carry, tail}};
}

inline Approximation quotient(const Scaled& a, const Scaled& b) {
  return approximately(a.value / b.value, a.exponent - b.exponent);
}

// The root of a negative number is NaN.
inline Approximation root(const Scaled& x) {
  const Doubles half = nearest(x.exponent / 2 - 0.25, 1);
  const Triple square = x.value * (x.exponent - 2 * half + 1);
  const Doubles estimate = Level::sqrt(square.estimate());
  const auto remainder = [&](Triple y) __attribute__((always_inline)) { return multiply_add(-y, y, square); };
  return approximately(solved(estimate, 0.5 / estimate, remainder), half);
}

inline Approximation exponential(const Scaled& x) {
  using math::kPowerSteps;
  static const auto spacing = limbs_of(math::precise_ln2() / kPowerSteps);
  const auto [count, rest] = in_steps(unscaled(x), spacing);
  const Triple entry = look_up<math::power_table>(in_units(count, 1) % kPowerSteps);
  return approximately(entry * series<10, 7, factorials<0, 1>>(rest), nearest((count + 0.5) / kPowerSteps - 0.5, 1));
}

// With x = m 2^e, and m 2^(j / 1024) = 1 + r, it is (e - j / 1024) log(2) + log(1 + r).
inline Approximation logarithm(const Scaled& x) {
  using math::kPowerSteps;
  static const auto ln2 = limbs_of(math::precise_ln2());
  // Two terms of the series of atanh give j within 0.1. It is from 0 to 1024 for any m, and for NaN.
  constexpr double root_two = 1.4142135623730951;
  const Doubles m = smaller(larger(x.value.head, splat(1.0)), splat(2.0));
  const Doubles ratio = (root_two - m) / (root_two + m);
  const Doubles j =
      nearest((ratio + ratio * ratio * ratio * (1.0 / 3)) * (2 * kPowerSteps / ln2[0]), 1) + kPowerSteps / 2.0;
  const Triple entry = look_up<math::power_table>(in_units(j, 1));
  const Triple half = aligned(only_where(x.value.head > 0, x.value) * splat(0.5));
  const Triple rest = multiply_add(half, entry, short_triple(splat(-1.0)));
  // The result is scaled to be near 1. Next to x = 1 that costs no accuracy, since the rest of a quad is then exact.
  const Doubles twos = x.exponent + 1 - j / kPowerSteps;
  const Doubles exponent =
      twos == 0 ? larger(exponent_of(rest.estimate()), splat(-40.0)) : larger(exponent_of(twos), Doubles{});
  const Doubles scale = two_to(-exponent);
  const Triple small = aligned(rest * scale) * series<12, 8, whole_numbers<1, 1>>(-rest);
  return approximately(multiply_add(short_triple(twos * scale), triple_of(ln2), small), exponent);
}

// The sine of a whole number of the table's steps, from its first quarter turn.
[[gnu::always_inline]] inline Triple table_sine(Unsigned count) {
  using math::kSineSteps;
  const Unsigned j = count % kSineSteps;
  const Triple magnitude = look_up<math::sine_table>((count & kSineSteps) != 0 ? kSineSteps - j : j);
  return magnitude * sign_from(count / kSineSteps << 62);
}

// sin(x + quarters pi / 2).
inline Approximation sine(const Scaled& x, uint64_t quarters) {
  using math::kSineSteps;
  static const auto spacing = limbs_of(math::precise_pi() / (2 * kSineSteps));
  const auto [count, rest] = in_steps(unscaled(x), spacing);
  const Unsigned steps = in_units(count, 1) + quarters * kSineSteps;
  const Triple square = -rest * rest;
  const Triple odd = table_sine(steps + kSineSteps) * rest * series<5, 3, factorials<1, 2>>(square);
  return approximately(multiply_add(table_sine(steps), series<6, 4, factorials<0, 2>>(square), odd));
}

// With c = j / 1024 near the slope, the acute angle is atan(c) + atan((rise - c run) / (run + c rise)).
inline Approximation angle(const Scaled& y, const Scaled& x) {
  using math::kSlopeSteps;
  static const auto quarter = limbs_of(math::precise_pi().scaled(-1));
  const Triple up = y.value * sign_of(y.value.head);
  const Triple across = x.value * sign_of(x.value.head);
  const Doubles gap = y.exponent - x.exponent;
  const Words steep = up.head * two_to(gap) > across.head;
  const Triple rise = aligned(choose(steep, across, up) * two_to(steep ? -gap : gap));
  const Triple run = choose(steep, up, across);
  const Doubles slope = nearest(smaller(rise.head / run.head, splat(1.0)), 1.0 / kSlopeSteps);
  const Triple rest = multiply_add(short_triple(-slope), run, rise) / multiply_add(short_triple(slope), rise, run);
  const Triple entry = look_up<math::arctangent_table>(in_units(slope, 1.0 / kSlopeSteps));
  const Triple acute = multiply_add(rest, series<6, 4, whole_numbers<1, 2>>(-rest * rest), entry);
  const Doubles side = sign_of(x.value.head);
  const Triple turn = triple_of(quarter) * (steep ? splat(1.0) : 1 - side);
  return approximately((turn + acute * (steep ? -side : side)) * sign_of(y.value.head));
}

}  // namespace
}  // namespace qt::cpu
