#include "special/normal.h"

namespace qt::special {
namespace {

Wide root_two() {
  static const Wide value = square_root(2);
  return value;
}

Wide root_half_pi() {
  static const Wide value = square_root(math::wide_pi().scaled(-1));
  return value;
}

// The z >= 0 whose upper tail has this logarithm, to 5e-4 (Abramowitz and Stegun, 26.2.23).
Wide rough_normal_point(Wide logarithm) {
  const Wide root = square_root(-logarithm.scaled(1));
  if (root.exponent() > 64) return root;
  const double t = root.estimate();
  return root -
         Wide(Quad((2.515517 + t * (0.802853 + t * 0.010328)) / (1 + t * (1.432788 + t * (0.189269 + t * 0.001308)))));
}

}  // namespace

Factored normal_density(Wide z) {
  static const Wide peak = 1 / root_half_pi().scaled(1);
  return {peak, -(z * z).scaled(-1)};
}

Wide mills_ratio(Wide z) { return root_half_pi() * math::erfcx((z * root_two()).scaled(-1)); }

Probability normal_tail(Wide z) { return {normal_density(z) * mills_ratio(z.with_sign(false)), !z.is_negative()}; }

Wide normal_point(const Probability& p) {
  if (p.is_none()) return boundless().with_sign(!p.upper);
  const Wide target = p.mass.logarithm();
  // Near the median, the logarithm has lost the digits of the distance from it.
  if (is_less(-target, Wide(Quad(0.71)))) {
    const Wide inside = 1 - p.mass.value().scaled(1);
    if (inside.is_zero()) return 0;
    return root_two() * Wide(math::erfinv((p.upper ? inside : -inside).rounded()));
  }
  Wide z = rough_normal_point(target);
  // Halley's iteration triples the digits. Past 2^64, the first guess has them all.
  constexpr int most_steps = 5;
  for (int i = 0; i < most_steps && z.exponent() < 64; ++i) {
    const Wide ratio = mills_ratio(z);
    const Wide newton = ((normal_density(z) * ratio).logarithm() - target) * ratio;
    z = z + newton * ratio / (ratio + (newton * (1 - z * ratio)).scaled(-1));
    if (newton.exponent() < z.exponent() - 42) break;
  }
  return z.with_sign(!p.upper);
}

}  // namespace qt::special
