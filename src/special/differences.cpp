#include "special/differences.h"

namespace qt::special {

// With n points on each side, the error of the formula is about n!^2 (step / reach)^(2n). That is under 2^-113 for a
// quad, and 2^-64 for a double. The step is a power of 2, so that each point is exact.
Wide differences(const std::function<Wide(Wide)>& f, Wide reach, int order, bool is_quad) {
  if (order == 0) return f(0);
  const int points = is_quad ? 8 : 3;
  const int log2_step = reach.exponent() - (is_quad ? 9 : 12);
  const Wide centre = order == 2 ? f(0) : 0;
  Wide sum = 0;
  Wide weight = -1;
  for (int k = 1; k <= points; ++k) {
    weight = -weight * (points - k + 1) / (points + k);
    const Wide ahead = f(Wide(k).scaled(log2_step));
    const Wide behind = f(Wide(-k).scaled(log2_step));
    sum =
        sum + weight * (order == 1 ? (ahead - behind) / k : ((ahead - centre) + (behind - centre)).scaled(1) / (k * k));
  }
  return sum.scaled(-order * log2_step);
}

}  // namespace qt::special
