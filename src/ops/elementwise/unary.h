// Real functions of one tensor. Integers come out in the default dtype.
#pragma once

#include "cpu/map/map.h"
#include "number/math.h"
#include "ops/ops.h"

namespace qt::ops {

using UnaryRule = Tensor (*)(In grad, In saved);

// For a gradient that is stated in terms of the input.
template <class F>
Tensor by_input(std::string_view name, const Tensor& input, const F& f, UnaryRule rule) {
  return Record(name, cpu::map_floating(floating_dtype(input.dtype()), f, input)).wrt(input, rule, input);
}

// For one that is stated in terms of the result.
template <class F>
Tensor by_result(std::string_view name, const Tensor& input, const F& f, UnaryRule rule) {
  const Tensor result = cpu::map_floating(floating_dtype(input.dtype()), f, input);
  return Record(name, result).wrt(input, rule, result);
}

}  // namespace qt::ops
