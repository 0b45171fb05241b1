// The logarithm of either tail is concave in the logarithm of the odds, so Newton's method converges there from any
// start. Bisection takes over where it is slow, or where rounding errors drive it.
#include <optional>

#include "special/beta.h"
#include "special/normal.h"

namespace qt::special {
namespace {

// No quantile that a Quad holds has odds past 2 to this power, or under its reciprocal.
constexpr int kOddsRange = 52000;

bool is_out_of_range(Wide odds) { return std::abs(odds.exponent()) > kOddsRange; }

}  // namespace

// A normal approximation, damped so that it stays near the truth in the far tail of a gamma distribution.
Wide Beta::first_odds(const Probability& p) const {
  const Wide distance = normal_point(p).with_sign(false) * square_root(1 / a_ + 1 / b_);
  const Wide growth = 1 + distance + (distance * distance).scaled(-1);
  return p.upper ? growth : 1 / growth;
}

Wide Beta::odds_of(const Probability& p) const {
  const Wide end = p.upper ? boundless() : 0;
  if (p.is_none()) return end;
  Wide odds = first_odds(p);
  // The error of the guess is about the square of the spread, or of its distance from the mean.
  if (std::min(a_.exponent(), b_.exponent()) > 124 && (odds - 1).exponent() < -62) return odds;
  const Wide target = p.mass.logarithm();
  std::optional<Wide> below;
  std::optional<Wide> above;
  Wide last_step = boundless();
  constexpr int most_steps = 400;
  for (int i = 0; i < most_steps; ++i) {
    const Point point = at_odds(odds);
    const Factored density = kernel(point);
    const Factored mass = tail(point, density).side(p.upper);
    const Wide miss = mass.logarithm() - target;
    Wide step = (mass / density).value() * (p.upper ? miss : -miss);
    const bool is_close = 2 * std::max(step.exponent(), miss.exponent() - target.exponent()) < -bits_;
    if (is_close || step.exponent() < -bits_) return odds + odds * step;
    if (is_out_of_range(odds) && step.is_negative() == (odds.exponent() < 0)) {
      return step.is_negative() ? 0 : boundless();
    }
    (step.is_negative() ? above : below) = odds;
    // A step in the wrong tail may be astronomical.
    if (step.exponent() > 12) step = Wide(1 << 13).with_sign(step.is_negative());
    Wide next = odds * math::exp(step);
    if (below && above) {
      if ((*above - *below).exponent() < odds.exponent() - bits_) break;
      const bool is_slow = Wide::smaller_magnitude(last_step, step.scaled(1));
      if (is_slow || !is_less(*below, next) || !is_less(next, *above)) next = square_root(*below * *above);
    }
    last_step = math::log(next / odds);
    odds = next;
  }
  return odds;
}

}  // namespace qt::special
