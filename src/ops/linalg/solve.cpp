// Linear systems and inverses.
#include <memory>

#include "cuda/linalg.h"
#include "number/decimal.h"
#include "ops/linalg/factors.h"
#include "ops/linalg/products.h"

namespace qt::ops {
namespace {

// A GPU takes A unless the verdict on its singularity needs the host's scaling.
std::unique_ptr<cuda::Lu> factors_on_gpu(const Tensor& a, Quad tolerance) {
  if (tolerance != 0 || !cuda::can_compute(a) || !is_surely_finite(a)) return nullptr;
  auto factors = std::make_unique<cuda::Lu>(a);
  return factors->is_sound() ? std::move(factors) : nullptr;
}

// A regular A, factored.
class System {
 public:
  System(const Tensor& a, Quad tolerance) : on_gpu_(factors_on_gpu(a, tolerance)) {
    if (on_gpu_) return;
    on_host_ = std::make_unique<Factors>(a, tolerance);
    on_host_->require_regular();
  }

  Tensor solve(const Tensor& b, bool transposed) const {
    return on_gpu_ ? on_gpu_->solve(b, transposed) : on_host_->solve(b, transposed);
  }

 private:
  std::unique_ptr<cuda::Lu> on_gpu_;
  std::unique_ptr<Factors> on_host_;
};

// X = A^-1 B gives dB = A^-T dX and dA = -dB X'.
Tensor solve_with(const std::shared_ptr<const System>& factors, const Tensor& a, const Tensor& b, bool transposed) {
  Tensor x = factors->solve(b, transposed);
  autograd::record_jointly(
      "LinalgSolveExBackward0", {x}, {a, b}, {a, x},
      [=](const Tensors& grads, const Tensors& saved, const std::vector<bool>& wanted) {
        const Tensor to_b = solve_with(factors, saved[0], grads[0], !transposed);
        if (!wanted[0]) return Tensors{{}, to_b};
        const Tensor& solution = saved[1];
        return Tensors{
            -summed_product(transposed ? solution : to_b, mT(transposed ? to_b : solution), saved[0].shape()), to_b};
      });
  return x;
}

Tensor solve_system(const Operand& matrix, const Operand& rhs, bool left, Quad tolerance) {
  require_square(matrix);
  const DType dtype = linalg_dtype({matrix, rhs});
  const Tensor a = settle(matrix, dtype);
  const bool vectors = is_vector_side(a, rhs);
  if (!vectors || rhs.size(-1) != a.size(-1)) require_system(a, rhs, left);
  const Tensor b = settle(rhs, dtype);
  const auto factors = std::make_shared<System>(a, tolerance);
  const Tensor x = solve_with(factors, a, vectors ? unsqueeze(b, -1) : left ? b : mT(b), !left);
  return named("LinalgSolveExBackward0", vectors ? drop_dims(x, {x.rank() - 1}, false) : left ? x : mT(x));
}

Tensor invert(const Tensor& a, Quad tolerance) {
  require_square(a);
  const std::unique_ptr<cuda::Lu> on_gpu = factors_on_gpu(a, tolerance);
  const Tensor inverse = on_gpu ? on_gpu->inverse() : Factors::inverse(a, tolerance);
  return Record("LinalgInvExBackward0", inverse)
      .wrt(
          a, [](In grad, In x) { return -matmul(mT(x), matmul(grad, mT(x))); }, inverse);
}

// Base R's solve(). It takes integers, and refuses a matrix that is nearly singular.
Tensor solve(const Operand& a, const std::optional<Operand>& b, const std::optional<Scalar>& tol) {
  const bool has_reals = is_floating(a.dtype()) || (b && is_floating(b->dtype()) && !b->is_literal());
  const DType dtype = has_reals ? result_type({a, b.value_or(a)}) : DType::float64;
  const Quad tolerance = tol ? tol->value() : float_format(dtype).epsilon();
  if (!(tolerance >= 0)) fail(Fault::argument, "`tol` must be zero or more, not ", Scalar(tolerance), ".");
  const auto as_matrix = [&](In x, const Shape& single) { return cast(x.rank() == 0 ? reshape(x, single) : x, dtype); };
  const Tensor matrix = as_matrix(a, {1, 1});
  return b ? solve_system(matrix, as_matrix(*b, {1}), true, tolerance) : invert(matrix, tolerance);
}

const Family kSolve{
    {"linalg$solve", +[](const Operand& a, const Operand& b, bool left) { return solve_system(a, b, left, 0); }},
    {"linalg$inv", inverse},
    {"inverse", inverse},
    {"solve", solve},
};

}  // namespace

Tensor inverse(const Tensor& a) { return invert(a, 0); }

}  // namespace qt::ops
