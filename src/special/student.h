// Student's t distribution, before rounding. Its square has Fisher's F distribution.
#pragma once

#include "special/beta.h"

namespace qt::special {

inline Beta student_square(Wide df, int bits = Beta::kAllBits) { return {Wide(1).scaled(-1), df.scaled(-1), bits}; }

// These take the result of student_square().
inline Probability student_tail(const Beta& square, Wide t) {
  const Factored outside = t.is_zero() ? Factored{1} : square.tail(square.at_odds(t * t)).side(true);
  return {outside / 2, !t.is_negative()};
}

inline Wide student_point(const Beta& square, const Probability& p) {
  const Factored outside = p.mass * 2;
  const Wide inside = 1 - outside.value();
  if (!is_less(0, inside)) return 0;
  const Probability smaller = inside.exponent() < -1 ? Probability{{inside}, false} : Probability{outside, true};
  return square_root(square.odds_of(smaller)).with_sign(!p.upper);
}

}  // namespace qt::special
