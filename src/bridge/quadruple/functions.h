// R's operators and mathematical functions on quads, with R's special cases. Their arguments are not NaN, but for `^`.
#pragma once

#include <string_view>

#include "number/quad.h"

namespace qt::bridge {

struct RFunction {
  std::string_view name;
  Quad (*unary)(Quad);
  Quad (*binary)(Quad, Quad);
  // Whether nearly all its results are rounded, even those that look exact, as cos(1e-20) does.
  bool transcendental;
};

// Fails if there is none of that name.
const RFunction& r_function(std::string_view name);

}  // namespace qt::bridge
