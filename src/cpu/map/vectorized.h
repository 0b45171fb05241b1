// The elementwise functions that have SIMD loops, on whole tensors.
#pragma once

#include "cpu/map/map.h"
#include "cpu/simd/simd.h"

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

// As map(), with a loop of its own for float128.
template <class F>
Tensor map_arithmetic(DType dtype, const F& f, QuadLoop on_quads, const Tensor& a, const Tensor& b) {
  if (dtype == DType::float128) {
    const auto loop = [on_quads](void* out, const void* const* in, int64_t count) {
      on_quads(count, static_cast<const Quad*>(in[0]), static_cast<const Quad*>(in[1]), static_cast<Quad*>(out));
    };
    return run_map(dtype, {a, b}, {dtype, dtype, loop, 4});
  }
  if (!is_floating(dtype)) return map_as<int64_t>(dtype, f, a, b);
  return dtype == DType::float64 ? map_as<double>(dtype, f, a, b) : map_as<float>(dtype, f, a, b);
}

}  // namespace qt::cpu
