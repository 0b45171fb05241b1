// Real functions of one tensor. Integers come out in the default dtype.
#pragma once

#include "cpu/map/vectorized.h"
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

// The same two, for a function that has a loop for float128.
using cpu::quad_kernels;

template <class F>
Tensor by_input(std::string_view name, const Tensor& input, const F& f, cpu::UnaryQuadLoop on_quads, UnaryRule rule) {
  return Record(name, cpu::map_elementary(floating_dtype(input.dtype()), f, on_quads, input)).wrt(input, rule, input);
}

template <class F>
Tensor by_result(std::string_view name, const Tensor& input, const F& f, cpu::UnaryQuadLoop on_quads, UnaryRule rule) {
  const Tensor result = cpu::map_elementary(floating_dtype(input.dtype()), f, on_quads, input);
  return Record(name, result).wrt(input, rule, result);
}

// For a function that has only forms for double and Quad. Narrower dtypes are rounded from the first.
template <class F, class... Inputs>
Tensor map_precisely(const F& f, const Inputs&... inputs) {
  const DType dtype = floating_dtype(result_type({inputs...}));
  return dtype == DType::float128 ? cpu::map_as<Quad>(dtype, f, inputs...) : cpu::map_as<double>(dtype, f, inputs...);
}

}  // namespace qt::ops
