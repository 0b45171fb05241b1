// Bessel's functions where the order or the argument is large: Debye's expansions (DLMF 10.19(ii) and 10.41(ii)).
// They are written in the root of |order^2 - x^2| or of order^2 + x^2, and so hold down to order 0.
#include <array>

#include "number/math.h"
#include "special/bessel_methods.h"

namespace qt::special::cylinder {
namespace {

constexpr int kDebyeTerms = 52;
// The terms shrink as (k - 1)! / singulant^k. With this many times the precision in nats, those of the table suffice.
constexpr double kSingulantMargin = 1.4;
// This many cube roots of the order from the turning point, the singulant is that large.
constexpr int kTurningReach = 18;

using DebyeTable = std::array<std::array<Wide, kDebyeTerms>, kDebyeTerms>;

// Entry [k][j] is the coefficient of p^(k + 2j) in Debye's polynomial U_k (DLMF 10.41.9).
const DebyeTable& debye_polynomials() {
  static const DebyeTable table = [] {
    DebyeTable result = {{{1}}};
    for (int k = 0; k + 1 < kDebyeTerms; ++k) {
      for (int j = 0; j <= k; ++j) {
        const int power = k + 2 * j;
        const Wide share = (result[k][j] * (2 * power + 1)).scaled(-3);
        result[k + 1][j] = result[k + 1][j] + share * (2 * power + 1) / (power + 1);
        result[k + 1][j + 1] = -share * (2 * power + 5) / (power + 3);
      }
    }
    return result;
  }();
  return table;
}

struct DebyeSums {
  Wide even;
  Wide odd;
};

// The sums of U_k(p) / (p root)^k over even and odd k, where p^2 is `square`. Below zero, p is imaginary, and each sum
// alternates. The expansions of derivatives have V_k in place of U_k.
DebyeSums debye_sums(Wide square, Wide root, bool imaginary, bool derivative, int bits) {
  const DebyeTable& table = debye_polynomials();
  const Wide inverse = 1 / root;
  DebyeSums sums = {1, 0};
  Wide weight = 1;
  // One small term may only be near a zero of its polynomial.
  for (int k = 1, small_terms = 0; k < kDebyeTerms && small_terms < 2; ++k) {
    weight = weight * (imaginary && k % 2 == 0 ? -inverse : inverse);
    Wide polynomial = 0;
    for (int j = square.is_zero() ? 0 : k; j >= 0; --j) {
      const int power = k + 2 * j;
      polynomial = polynomial * square + (derivative ? table[k][j] * (1 + 2 * power) / (1 - 2 * power) : table[k][j]);
    }
    Wide& sum = k % 2 == 0 ? sums.even : sums.odd;
    sum = sum + polynomial * weight;
    small_terms = is_negligible(polynomial * weight, 1, bits) ? small_terms + 1 : 0;
  }
  return sums;
}

// atanh(t) - t, or t - atan(t) if the terms alternate, for t under 1/2.
Wide cubic_rest(Wide t, bool alternating) {
  const Wide ratio = (t * t).with_sign(alternating);
  Wide sum = 0;
  Wide power = t * t * t;
  for (int n = 3; !is_negligible(power, sum, 128); n += 2, power = power * ratio) sum = sum + power / n;
  return sum;
}

math::SineCosine added(const math::SineCosine& a, const math::SineCosine& b) {
  return {a.sine * b.cosine + a.cosine * b.sine, a.cosine * b.cosine - a.sine * b.sine};
}

math::SineCosine radians(Wide angle) { return half_turns(angle / math::wide_pi()); }

// A point, by its offset from the order. That keeps its digits next to an order of any size.
struct Offset {
  Offset(Wide order, Wide x, Wide offset)
      : order(order), x(x), root(square_root((offset * (x + order)).with_sign(false))) {}
  Wide order;
  Wide x;
  Wide root;
};

// J and Y, or their derivatives, for x under the order.
Pair before_turning_point(const Offset& at, bool derivative, int bits) {
  const Wide t = at.root / at.order;
  const Wide exponent =
      t.exponent() < -1 ? at.order * cubic_rest(t, false) : at.order * math::log((at.order + at.root) / at.x) - at.root;
  const auto [even, odd] = debye_sums(1 / (t * t), at.root, false, derivative, bits);
  const Wide size = (derivative ? at.root / at.x : 1) / square_root(math::wide_pi() * at.root.scaled(1));
  const Wide growth = bounded_exp(exponent);
  return {size * (even + odd) / growth, (size * (even - odd) * growth).scaled(1).with_sign(!derivative)};
}

// The same for x over the order, where they oscillate. The phase is root - order * acos(order / x) - pi / 4.
Pair after_turning_point(const Offset& at, bool derivative, int bits) {
  const Wide quarter = Wide(1).scaled(-2);
  math::SineCosine phase;
  if (Wide::smaller_magnitude(at.root, at.order)) {
    const Wide t = at.root / at.order;
    phase = half_turns(at.order * (t.exponent() < -1 ? cubic_rest(t, true) : t - math::atan(t)) / math::wide_pi() -
                       quarter);
  } else {
    const Wide rest = at.order * (math::atan(at.order / at.root) - at.order / (at.x + at.root));
    phase = added(added(math::sine_cosine(at.x.rounded()), half_turns(-at.order.scaled(-1))),
                  radians(rest - math::wide_pi() * quarter));
  }
  const Wide p = at.order / at.root;
  const auto [even, odd] = debye_sums(-(p * p), at.root, true, derivative, bits);
  const Wide size = square_root(2 / (math::wide_pi() * at.root));
  const Pair values = {size * (phase.cosine * even + phase.sine * odd),
                       size * (phase.sine * even - phase.cosine * odd)};
  return derivative ? Pair{-values.y * at.root / at.x, values.j * at.root / at.x} : values;
}

// A solution of Bessel's equation at some point, and its derivative times the step.
struct Solution {
  Wide value;
  Wide slope;
};

// One step from order + offset, by the Taylor series that the equation gives.
Solution stepped(const Solution& from, Wide order, Wide offset, Wide step, int bits) {
  const Wide u = step / (order + offset);
  const Wide square = u * u;
  const std::array<Wide, 3> potential = {square * offset * (order.scaled(1) + offset), (u * step * step).scaled(1),
                                         square * step * step};
  // The last four coefficients, newest first.
  std::array<Wide, 4> c = {from.slope, from.value, 0, 0};
  Solution to = {from.value + from.slope, from.slope};
  const Wide size = from.value.with_sign(false) + from.slope.with_sign(false);
  for (int n = 0, small_terms = 0; small_terms < 3; ++n) {
    const Wide sum = u * ((n + 1) * (2 * n + 1)) * c[0] + (square * (n * n) + potential[0]) * c[1] +
                     potential[1] * c[2] + potential[2] * c[3];
    c = {-sum / ((n + 1) * (n + 2)), c[0], c[1], c[2]};
    to = {to.value + c[0], to.slope + c[0] * (n + 2)};
    small_terms = is_negligible(c[0], size, bits + 6) ? small_terms + 1 : 0;
  }
  return to;
}

}  // namespace

bool is_far_from_origin(Wide order, Wide x, int bits) {
  return 2 * std::hypot(order.estimate(), x.estimate()) >= kSingulantMargin * nats_of(bits);
}

bool is_far_from_turning_point(Wide order, Wide x, int bits) {
  if (!is_far_from_origin(order, x, bits)) return false;
  const Wide offset = x - order;
  const Wide root = Offset(order, x, offset).root;
  double half_singulant = 0;
  if (root.exponent() < order.exponent() - 4) {
    half_singulant = (root * root * root / (order * order * 3)).estimate();
  } else if (offset.is_negative()) {
    half_singulant = (order * math::log((order + root) / x) - root).estimate();
  } else {
    half_singulant = (root - order * Wide(Quad(std::acos((order / x).estimate())))).estimate();
  }
  return 2 * half_singulant >= kSingulantMargin * nats_of(bits);
}

Wide modified_by_debye(Wide order, Wide x, bool second_kind, Wide shift, int bits) {
  const Wide root = square_root(order * order + x * x);
  const Wide lead = order * order / (root + x);
  const Wide exponent = lead - order * math::log1p((order + lead) / x) + shift;
  const Wide p = order / root;
  const auto [even, odd] = debye_sums(p * p, root, false, false, bits);
  const Wide size = 1 / square_root(math::wide_pi() * root.scaled(1));
  return second_kind ? math::wide_pi() * size * (even - odd) * bounded_exp(-exponent)
                     : size * (even + odd) * bounded_exp(exponent);
}

Pair by_debye(Wide order, Wide x, int bits) {
  const Wide offset = x - order;
  const Offset at(order, x, offset);
  return offset.is_negative() ? before_turning_point(at, false, bits) : after_turning_point(at, false, bits);
}

// Follows Bessel's equation in from where the expansions hold, in the direction in which the solution does not shrink.
// The zone is a fixed number of wavelengths across, so the number of steps does not grow with the order.
Wide near_turning_point(Wide order, Wide x, bool second_kind, int bits) {
  const Wide target = x - order;
  const bool from_below = !second_kind && target.is_negative();
  const Wide cube_root = math::exp(math::log(order) / 3);
  const Wide start = (cube_root * kTurningReach).with_sign(from_below);
  const int steps = 1 + static_cast<int>(2 * std::abs(((target - start) / cube_root).estimate()));
  const Wide step = (target - start) / steps;
  const auto at_start = [&](bool derivative) {
    const Offset at(order, order + start, start);
    const Pair both = (from_below ? before_turning_point : after_turning_point)(at, derivative, bits);
    return second_kind ? both.y : both.j;
  };
  Solution solution = {at_start(false), at_start(true) * step};
  for (int i = 0; i < steps; ++i) solution = stepped(solution, order, start + step * i, step, bits);
  return solution.value;
}

}  // namespace qt::special::cylinder
