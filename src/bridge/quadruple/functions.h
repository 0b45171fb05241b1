// R's operators and mathematical functions on quads, with R's special cases. Their arguments are not NaN, but for `^`.
#pragma once

#include <string_view>

#include "cpu/simd/element_kernels.h"
#include "number/quad.h"

namespace qt::bridge {

struct RFunction {
  std::string_view name;
  Quad (*unary)(Quad);
  Quad (*binary)(Quad, Quad);
  // Whether nearly all its results are rounded, even those that look exact, as cos(1e-20) does.
  bool transcendental;
  // The SIMD loops, if it has them. A result that is not finite is computed again, for R's special cases.
  cpu::UnaryQuadLoop cpu::QuadKernels::*unary_loop = nullptr;
  cpu::QuadLoop cpu::QuadKernels::*binary_loop = nullptr;
};

// Fails if there is none of that name.
const RFunction& r_function(std::string_view name);

}  // namespace qt::bridge
