// The cores of the quad functions, before rounding. Arguments are finite and in the domain, and
// results are within about 2^-123 of the truth, relatively.
#pragma once

#include "core/wide.h"

namespace qt::math {

// For |x| < 2^16.
Wide exp(Wide x);
Wide expm1(Wide x);
Wide log(Wide x);
Wide log1p(Wide x);

// x^y for x > 0, in 256-bit arithmetic. Slow.
Quad pow_precisely(Quad x, Quad y);

}  // namespace qt::math
