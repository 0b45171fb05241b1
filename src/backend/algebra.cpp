#include "backend/algebra.h"

#include "cpu/gemm/matmul.h"
#include "cpu/map/complex_arithmetic.h"
#include "cpu/map/vectorized.h"
#include "cuda/linalg.h"

namespace qt::backend {

using cpu::wrapping;

Tensor sum(const Tensor& a, const Tensor& b, const Tensor& out) {
  if (Tensor on_gpu = cuda::combined(1, a, 1, b); on_gpu.defined()) return on_gpu;
  const DType dtype = result_type({a, b});
  if (is_complex(dtype)) return cpu::complex_sum(dtype, a, b, out);
  const auto add = [](auto x, auto y) { return static_cast<decltype(x)>(wrapping(x) + wrapping(y)); };
  return cpu::map_arithmetic(dtype, add, cpu::quad_kernels().add, a, b, out);
}

Tensor negated(const Tensor& input) {
  if (is_complex(input.dtype())) return negated(input.as_parts()).as_complex();
  if (Tensor on_gpu = cuda::combined(-1, input); on_gpu.defined()) return on_gpu;
  return cpu::map(
      input.dtype(), [](auto x) { return static_cast<decltype(x)>(-wrapping(x)); }, input);
}

Tensor halved(const Tensor& input) {
  if (is_complex(input.dtype())) return halved(input.as_parts()).as_complex();
  if (Tensor on_gpu = cuda::combined(0.5, input); on_gpu.defined()) return on_gpu;
  return cpu::map_floating(
      input.dtype(), [](auto x) { return x * 0.5F; }, input);
}

Tensor matmul(const Tensor& a, const Tensor& b, cpu::ProductRoute route) {
  if (!cuda::can_compute(a) || !cuda::can_compute(b)) return cpu::matmul(a, b, route);
  const Shape batch = broadcast_shapes(batch_shape(a), batch_shape(b));
  return cuda::matmul(a, b, concatenated(batch, {a.size(-2), b.size(-1)}));
}

}  // namespace qt::backend
