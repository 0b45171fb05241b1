// The elementwise functions that have SIMD loops, on whole tensors.
#pragma once

#include "cpu/map/map.h"
#include "cpu/simd/element_kernels.h"

namespace qt::cpu {

// In nanoseconds for an element.
constexpr int64_t kQuadSumCost = 4;
constexpr int64_t kQuadFunctionCost = 32;

template <class T>
Tensor run_loop(DType dtype, void (*kernel)(int64_t, const T*, T*), const Tensor& input) {
  const auto loop = [kernel](void* out, const void* const* in, int64_t count) {
    kernel(count, static_cast<const T*>(in[0]), static_cast<T*>(out));
  };
  return run_map(dtype, {input}, {dtype_of<T>(), dtype_of<T>(), loop, std::is_same_v<T, Quad> ? kQuadFunctionCost : 1});
}

// See run_map() for `target`.
inline Tensor run_loop(DType dtype, QuadLoop kernel, const Tensor& a, const Tensor& b, const Tensor& target = {},
                       int64_t cost = kQuadFunctionCost) {
  const auto loop = [kernel](void* out, const void* const* in, int64_t count) {
    kernel(count, static_cast<const Quad*>(in[0]), static_cast<const Quad*>(in[1]), static_cast<Quad*>(out));
  };
  return run_map(dtype, {a, b}, {dtype, dtype, loop, cost}, target);
}

// `pick` chooses a loop of the same name from FloatKernels and from QuadKernels.
template <class Pick>
Tensor map_vectorized(const Tensor& input, const Pick& pick) {
  const DType dtype = floating_dtype(input.dtype());
  return visit_floating(dtype, [&](auto zero) {
    if constexpr (std::is_same_v<decltype(zero), Quad>) {
      return run_loop(dtype, pick(quad_kernels()), input);
    } else {
      return run_loop(dtype, pick(float_kernels<decltype(zero)>()), input);
    }
  });
}

// As map_floating(), with a loop of its own for float128.
template <class F, class Loop, class... Inputs>
Tensor map_elementary(DType dtype, const F& f, Loop on_quads, const Inputs&... inputs) {
  return visit_floating(dtype, [&](auto zero) {
    if constexpr (std::is_same_v<decltype(zero), Quad>) {
      return run_loop(dtype, on_quads, inputs...);
    } else {
      return map_as<decltype(zero)>(dtype, f, inputs...);
    }
  });
}

// As map(), likewise.
template <class F>
Tensor map_arithmetic(DType dtype, const F& f, QuadLoop on_quads, const Tensor& a, const Tensor& b,
                      const Tensor& target) {
  return visit_computed(dtype, [&](auto zero) {
    if constexpr (std::is_same_v<decltype(zero), Quad>) {
      return run_loop(dtype, on_quads, a, b, target, kQuadSumCost);
    } else {
      return map_inputs<decltype(zero)>(dtype, f, {a, b}, target, std::make_index_sequence<2>{});
    }
  });
}

}  // namespace qt::cpu
