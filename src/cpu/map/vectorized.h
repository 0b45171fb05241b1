// The elementwise functions that have SIMD loops, on whole tensors.
#pragma once

#include "cpu/map/map.h"
#include "cpu/simd/element_kernels.h"

namespace qt::cpu {

// `pick` chooses a loop from FloatKernels, and `on_quad` is the same function of one Quad.
template <class Pick>
Tensor map_vectorized(const Tensor& input, const Pick& pick, Quad (*on_quad)(Quad)) {
  const DType dtype = floating_dtype(input.dtype());
  return visit_floating(dtype, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (std::is_same_v<T, Quad>) {
      return map_as<Quad>(dtype, on_quad, input);
    } else {
      const auto loop = [kernel = pick(float_kernels<T>())](void* out, const void* const* in, int64_t count) {
        kernel(count, static_cast<const T*>(in[0]), static_cast<T*>(out));
      };
      return run_map(dtype, {input}, {dtype_of<T>(), dtype_of<T>(), loop});
    }
  });
}

// As map(), with a loop of its own for float128. See run_map() for `target`.
template <class F>
Tensor map_arithmetic(DType dtype, const F& f, QuadLoop on_quads, const Tensor& a, const Tensor& b,
                      const Tensor& target) {
  return visit_computed(dtype, [&](auto zero) {
    if constexpr (std::is_same_v<decltype(zero), Quad>) {
      const auto loop = [on_quads](void* out, const void* const* in, int64_t count) {
        on_quads(count, static_cast<const Quad*>(in[0]), static_cast<const Quad*>(in[1]), static_cast<Quad*>(out));
      };
      return run_map(dtype, {a, b}, {dtype, dtype, loop, 4}, target);
    } else {
      return map_inputs<decltype(zero)>(dtype, f, {a, b}, target, std::make_index_sequence<2>{});
    }
  });
}

}  // namespace qt::cpu
