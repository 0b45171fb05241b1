// The standard normal distribution, before rounding.
#pragma once

#include "special/factored.h"

namespace qt::special {

Factored normal_density(Wide z);
// The upper tail over the density, for z >= 0.
Wide mills_ratio(Wide z);
Probability normal_tail(Wide z);
Wide normal_point(const Probability& p);

}  // namespace qt::special
