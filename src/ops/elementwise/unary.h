// Functions of one tensor. Integers come out in the default dtype.
#pragma once

#include <tuple>

#include "cpu/map/vectorized.h"
#include "number/complex_math.h"
#include "ops/ops.h"

namespace qt::ops {

using UnaryRule = Tensor (*)(In grad, In saved);

// Each gives the values of an op a gradient, which is stated in terms of the input or of the values. The rule is
// written as for real numbers, and is given the conjugate of a complex tensor. That is right for a holomorphic function
// that is real on the real line, since conj(f'(z)) is then f'(conj(z)).
Tensor by_input(std::string_view name, const Tensor& input, const Tensor& values, UnaryRule rule);
Tensor by_result(std::string_view name, const Tensor& input, const Tensor& values, UnaryRule rule);

// A generic function of one element, in each complex type.
class ComplexForms {
 public:
  template <class F>
  ComplexForms(const F& f) : forms_(f, f, f) {}
  Tensor operator()(const Tensor& input) const;

 private:
  template <class T>
  using Form = Complex<T> (*)(Complex<T>);
  std::tuple<Form<float>, Form<double>, Form<Quad>> forms_;
};

// The same two, from a real function of one element.
template <class F>
Tensor by_input(std::string_view name, const Tensor& input, const F& f, UnaryRule rule) {
  return by_input(name, input, cpu::map_floating(floating_dtype(input.dtype()), f, input), rule);
}

template <class F>
Tensor by_result(std::string_view name, const Tensor& input, const F& f, UnaryRule rule) {
  return by_result(name, input, cpu::map_floating(floating_dtype(input.dtype()), f, input), rule);
}

// And from an elementary function, which has a loop for float128, and takes complex numbers too.
using cpu::quad_kernels;

template <class F>
Tensor elementary_values(const Tensor& input, const F& f, cpu::UnaryQuadLoop on_quads) {
  if (is_complex(input.dtype())) return ComplexForms(f)(input);
  return cpu::map_elementary(floating_dtype(input.dtype()), f, on_quads, input);
}

template <class F>
Tensor by_input(std::string_view name, const Tensor& input, const F& f, cpu::UnaryQuadLoop on_quads, UnaryRule rule) {
  return by_input(name, input, elementary_values(input, f, on_quads), rule);
}

template <class F>
Tensor by_result(std::string_view name, const Tensor& input, const F& f, cpu::UnaryQuadLoop on_quads, UnaryRule rule) {
  return by_result(name, input, elementary_values(input, f, on_quads), rule);
}

// The values of one that has SIMD loops for every real dtype: see map_vectorized().
template <class Pick>
Tensor vectorized_values(const Tensor& input, const Pick& pick, const ComplexForms& on_complex) {
  return is_complex(input.dtype()) ? on_complex(input) : cpu::map_vectorized(input, pick);
}

// i z, with the signs of its zeros, which choose the side of a branch cut.
Tensor times_i(const Tensor& z);

// 1 / cosh(x)^2, which is in hyperbolic.cpp, and 1 / sqrt(1 - x^2), which is in trigonometric.cpp.
Tensor tanh_slope(const Tensor& input);
Tensor arcsine_slope(const Tensor& input);

// For a function that has only forms for double and Quad. Narrower dtypes are rounded from the first.
template <class F, class... Inputs>
Tensor map_precisely(const F& f, const Inputs&... inputs) {
  const DType dtype = floating_dtype(result_type({inputs...}));
  return dtype == DType::float128 ? cpu::map_as<Quad>(dtype, f, inputs...) : cpu::map_as<double>(dtype, f, inputs...);
}

}  // namespace qt::ops
