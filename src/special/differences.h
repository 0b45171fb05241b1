// Derivatives by central differences.
#pragma once

#include <functional>

#include "number/wide.h"

namespace qt::special {

// The derivative at 0 of f, of order 0, 1 or 2. The reach is the distance to the nearest singularity of f, or over
// which it changes by about its own size.
Wide differences(const std::function<Wide(Wide)>& f, Wide reach, int order, bool is_quad);

}  // namespace qt::special
