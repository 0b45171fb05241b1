#include "cpu/map/complex_arithmetic.h"

#include "cpu/map/map.h"
#include "cpu/simd/element_kernels.h"
#include "number/complex_arithmetic.h"

namespace qt::cpu {
namespace {

template <class F>
Tensor map_pairs(DType dtype, const F& f, const Tensor& a, const Tensor& b, const Tensor& target) {
  return visit_complex(dtype, [&](auto zero) {
    return map_inputs<decltype(zero)>(dtype, f, {a, b}, target, std::make_index_sequence<2>{});
  });
}

// For a function that acts on each part alone. A run of complex256 is a run of twice as many quads.
template <class F>
Tensor map_partwise(DType dtype, const F& f, QuadLoop on_quads, const Tensor& a, const Tensor& b,
                    const Tensor& target) {
  if (dtype != DType::complex256) return map_pairs(dtype, f, a, b, target);
  const auto loop = [on_quads](void* out, const void* const* in, int64_t count) {
    on_quads(2 * count, static_cast<const Quad*>(in[0]), static_cast<const Quad*>(in[1]), static_cast<Quad*>(out));
  };
  return run_map(dtype, {a, b}, {dtype, dtype, loop}, target);
}

}  // namespace

Tensor complex_sum(DType dtype, const Tensor& a, const Tensor& b, const Tensor& target) {
  return map_partwise(dtype, std::plus<>(), element_kernels().quads.add, a, b, target);
}

Tensor complex_difference(DType dtype, const Tensor& a, const Tensor& b, const Tensor& target) {
  return map_partwise(dtype, std::minus<>(), element_kernels().quads.subtract, a, b, target);
}

Tensor complex_product(DType dtype, const Tensor& a, const Tensor& b, const Tensor& target) {
  if (!is_complex(a.dtype())) return complex_product(dtype, b, a, target);
  if (!is_complex(b.dtype()))
    return map_pairs(
        dtype, [](auto x, auto y) { return x * y.re; }, a, b, target);
  return map_pairs(
      dtype, [](auto x, auto y) { return math::product(x, y); }, a, b, target);
}

Tensor complex_quotient(DType dtype, const Tensor& a, const Tensor& b) {
  if (!is_complex(b.dtype()))
    return map_complex(
        dtype, [](auto x, auto y) { return x / y.re; }, a, b);
  return map_complex(
      dtype, [](auto x, auto y) { return math::quotient(x, y); }, a, b);
}

Tensor complex_product_over(DType dtype, const Tensor& a, const Tensor& b, const Tensor& c) {
  return map_complex(
      dtype, [](auto x, auto y, auto z) { return math::product_over(x, y, z); }, a, b, c);
}

}  // namespace qt::cpu
