#include "backend/solvers.h"

#include <memory>

#include "backend/algebra.h"
#include "cpu/map/copy.h"
#include "cpu/map/search.h"
#include "cuda/linalg.h"

namespace qt::backend {
namespace {

std::shared_ptr<const cuda::Lu> factors_on_gpu(const Tensor& a, Quad tolerance) {
  if (tolerance != 0 || !cuda::can_compute(a) || !is_surely_finite(a)) return nullptr;
  auto factors = std::make_shared<const cuda::Lu>(a);
  return factors->is_sound() ? factors : nullptr;
}

}  // namespace

// From a GPU, only the sums of the rows come back.
bool is_surely_finite(const Tensor& a) {
  if (a.rank() < 2 || !cuda::can_compute(a)) return cpu::all_finite(a);
  return cpu::all_finite(matmul(a, cpu::full({a.size(-1), 1}, 1, a.dtype())));
}

Tensor cholesky(const Tensor& a, int32_t* orders, FunctionRef<Tensor()> on_host) {
  return cuda::can_compute(a) ? cuda::cholesky(a, orders) : on_host();
}

Tensor solve_triangular(const Tensor& a, bool upper, bool unit, const Tensor& b, const Shape& shape,
                        FunctionRef<Tensor()> on_host) {
  const bool fits = cuda::can_compute(a) && cuda::can_compute(b) && a.dtype() == b.dtype();
  return fits ? cuda::solve_triangular(a, upper, unit, b, shape) : on_host();
}

System factored(const Tensor& a, Quad tolerance, FunctionRef<System()> on_host) {
  const auto factors = factors_on_gpu(a, tolerance);
  if (!factors) return on_host();
  return [factors](const Tensor& b, bool transposed) { return factors->solve(b, transposed); };
}

Tensor inverse(const Tensor& a, Quad tolerance, FunctionRef<Tensor()> on_host) {
  const auto factors = factors_on_gpu(a, tolerance);
  return factors ? factors->inverse() : on_host();
}

}  // namespace qt::backend
