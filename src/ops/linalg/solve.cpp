// Linear systems and inverses.
#include <memory>

#include "ops/linalg/factors.h"
#include "ops/linalg/products.h"

namespace qt::ops {
namespace {

using backend::System;

System factored_on_host(const Tensor& a, Quad tolerance) {
  const auto factors = std::make_shared<const Factors>(a, tolerance);
  factors->require_regular();
  return [factors](In b, bool transposed) { return factors->solve(b, transposed); };
}

// X = A^-1 B gives dB = A'^-1 dX and dA = -dB X'.
Tensor solve_with(const System& factors, const Tensor& a, const Tensor& b, bool transposed) {
  Tensor x = factors(b, transposed);
  autograd::record_jointly(
      "LinalgSolveExBackward0", {x}, {a, b}, {a, x},
      [=](const Tensors& grads, const Tensors& saved, const std::vector<bool>& wanted) {
        const Tensor to_b = conj(solve_with(factors, saved[0], conj(grads[0]), !transposed));
        if (!wanted[0]) return Tensors{{}, to_b};
        const Tensor solution = conj(saved[1]);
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
  const System factors = backend::factored(a, tolerance, [&] { return factored_on_host(a, tolerance); });
  const Tensor x = solve_with(factors, a, vectors ? unsqueeze(b, -1) : left ? b : mT(b), !left);
  return named("LinalgSolveExBackward0", vectors ? drop_dims(x, {x.rank() - 1}, false) : left ? x : mT(x));
}

Tensor invert(const Tensor& a, Quad tolerance) {
  require_square(a);
  const Tensor inverse = backend::inverse(a, tolerance, [&] { return Factors::inverse(a, tolerance); });
  return Record("LinalgInvExBackward0", inverse)
      .wrt(
          a, [](In grad, In x) { return -matmul(mH(x), matmul(grad, mH(x))); }, inverse);
}

// Base R's solve(). It takes integers, and refuses a matrix that is nearly singular.
Tensor solve(const Operand& a, const std::optional<Operand>& b, const std::optional<Scalar>& tol) {
  const bool has_reals = is_inexact(a.dtype()) || (b && is_inexact(b->dtype()) && !b->is_literal());
  const DType promoted = result_type({a, b.value_or(a)});
  const DType dtype = has_reals ? promoted : of_kind(DType::float64, promoted);
  const Quad tolerance = tol ? tol->value() : float_format(dtype).epsilon();
  if (!(tolerance >= 0)) fail(Fault::argument, "`tol` must be zero or more, not ", Scalar(tolerance), ".");
  const auto as_matrix = [&](In x, const Shape& single) { return cast(x.rank() == 0 ? reshape(x, single) : x, dtype); };
  const Tensor matrix = as_matrix(a, {1, 1});
  return b ? solve_system(matrix, as_matrix(*b, {1}), true, tolerance) : invert(matrix, tolerance);
}

const Family kSolve{
    {"linalg.solve(A, B, left = true)",
     +[](const Operand& a, const Operand& b, bool left) { return solve_system(a, b, left, 0); },
     kAutocastWide | kGpu | kComplex},
    {"linalg.inv(A)", inverse, kAutocastWide | kGpu | kComplex},
    {"inverse(input)", inverse, kAutocastWide | kGpu | kComplex},
    {"solve(a, b, tol)", solve, kInternal | kAutocastWide | kComplex},
};

}  // namespace

Tensor inverse(const Tensor& a) { return invert(a, 0); }

}  // namespace qt::ops
