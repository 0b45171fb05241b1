// Linear systems and inverses.
#include <memory>
#include <variant>

#include "core/decimal.h"
#include "kernels/batch.h"
#include "kernels/copy.h"
#include "linalg/solver.h"
#include "ops/literal.h"
#include "ops/ops.h"
#include "ops/registry.h"

namespace qt::ops {
namespace {

using kernels::Batch, kernels::batch_shape, kernels::for_each_matrix;
using linalg::Solver, linalg::Verdict;

DType linalg_dtype(const Tensors& operands) {
  const DType dtype = shared_dtype(operands);
  if (dtype < DType::float32) fail(Fault::dtype, "needs float32, float64 or float128, not ", dtype, ".");
  return dtype;
}

void require_square(const Tensor& a) {
  if (a.rank() < 2 || a.size(-1) != a.size(-2))
    fail(Fault::shape, "needs a square matrix, or a batch of them, not the shape ", a.shape(), ".");
}

[[noreturn]] void refuse(const Verdict& verdict, const Tensor& a, int64_t index, Quad tolerance) {
  const std::string matrix = a.rank() == 2 ? "the matrix" : text("matrix ", index + 1, " of the batch");
  const std::string advice = a.dtype() == DType::float128 ? "" : " If it is only badly conditioned, try quad().";
  switch (verdict.kind) {
    case Verdict::Kind::not_finite:
      fail(Fault::value, matrix, " has a NaN or an infinity at row ", verdict.row + 1, ", column ", verdict.column + 1,
           ".");
    case Verdict::Kind::zero_pivot:
      fail(Fault::singular, matrix, " is singular in ", a.dtype(), ": pivot ", verdict.row + 1, " is zero.", advice);
    case Verdict::Kind::ill_conditioned:
      fail(Fault::singular, matrix, " is computationally singular in ", a.dtype(),
           ": with its rows and columns scaled, the reciprocal condition number is ",
           significant_text(verdict.reciprocal_condition, 3), ", under `tol` = ", significant_text(tolerance, 3), ".",
           advice);
    default: fail(Fault::singular, matrix, " is singular: its rows are linearly dependent.");
  }
}

// The factors of a batch of matrices. Gradients solve with them again.
class Factors {
 public:
  Factors(const Tensor& a, Quad tolerance) : batch_(batch_shape(a)), size_(a.size(-1)), dtype_(a.dtype()) {
    const int64_t count = a.numel() == 0 ? 0 : element_count(batch_);
    std::vector<Verdict> verdicts(count);
    visit_floating(dtype_, [&](auto zero) {
      using T = decltype(zero);
      auto& solvers = solvers_.emplace<std::vector<Solver<T>>>(count);
      const Batch<const T> matrices(a, batch_);
      for_each_matrix(count, cost(size_), [&](int64_t i) { verdicts[i] = solvers[i].factor(matrices[i], tolerance); });
    });
    for (int64_t i = 0; i < count; ++i) {
      if (verdicts[i].kind != Verdict::Kind::regular) refuse(verdicts[i], a, i, tolerance);
    }
  }

  Tensor solve(const Tensor& b, bool transposed) const {
    const Shape batch = broadcast_shapes(batch_, batch_shape(b));
    Tensor x = Tensor::uninitialized(concatenated(batch, {size_, b.size(-1)}), dtype_);
    kernels::copy(x, b);
    for_each(x, [transposed](const auto& solver, auto matrix) { solver.solve(matrix, transposed); });
    return x;
  }

  Tensor inverse() const {
    Tensor x = Tensor::uninitialized(concatenated(batch_, {size_, size_}), dtype_);
    for_each(x, [](const auto& solver, auto matrix) { solver.invert(matrix); });
    return x;
  }

 private:
  double cost(int64_t columns) const {
    return 500 + static_cast<double>(size_ * size_) *
                     (static_cast<double>(columns) * (dtype_ == DType::float128 ? 1 : 0.1) + 10);
  }

  template <class F>
  void for_each(const Tensor& x, const F& f) const {
    if (x.numel() == 0) return;
    const Shape batch = batch_shape(x);
    const Tensor which =
        kernels::packed(broadcast_to(reshape(counting(element_count(batch_)), batch_), batch), DType::int64);
    const auto* solver_of = which.read<int64_t>();
    visit_floating(dtype_, [&](auto zero) {
      using T = decltype(zero);
      const auto& solvers = std::get<std::vector<Solver<T>>>(solvers_);
      const Batch<T> matrices(x, batch);
      for_each_matrix(which.numel(), cost(x.size(-1)), [&](int64_t i) { f(solvers[solver_of[i]], matrices[i]); });
    });
  }

  Shape batch_;
  int64_t size_;
  DType dtype_;
  std::variant<std::vector<Solver<float>>, std::vector<Solver<double>>, std::vector<Solver<Quad>>> solvers_;
};

// X = A^-1 B gives dB = A^-T dX and dA = -dB X'.
Tensor solve_with(const std::shared_ptr<const Factors>& factors, const Tensor& a, const Tensor& b, bool transposed) {
  Tensor x = factors->solve(b, transposed);
  autograd::record_jointly(
      "LinalgSolveExBackward0", {x}, {a, b}, {a, x},
      [=](const Tensors& grads, const Tensors& saved, const std::vector<bool>& wanted) {
        const Tensor to_b = solve_with(factors, saved[0], grads[0], !transposed);
        if (!wanted[0]) return Tensors{{}, to_b};
        return Tensors{-(transposed ? matmul(saved[1], mT(to_b)) : matmul(to_b, mT(saved[1]))), to_b};
      });
  return x;
}

Tensor solve_system(const Operand& matrix, const Operand& rhs, bool left, Quad tolerance) {
  require_square(matrix);
  const DType dtype = linalg_dtype({matrix, rhs});
  const Tensor a = settle(matrix, dtype);
  const bool vectors = rhs.rank() == 1 || rhs.shape() == Shape(a.shape().begin(), a.shape().end() - 1);
  if (rhs.rank() == 0 || rhs.size(vectors || !left ? -1 : -2) != a.size(-1)) {
    fail(Fault::shape, "cannot solve a system of shape ", a.shape(), " for a right-hand side of shape ", rhs.shape(),
         ".");
  }
  const Tensor b = settle(rhs, dtype);
  const Tensor x = solve_with(std::make_shared<Factors>(a, tolerance), a,
                              vectors ? unsqueeze(b, -1)
                              : left  ? b
                                      : mT(b),
                              !left);
  return named("LinalgSolveExBackward0", vectors ? drop_dims(x, {x.rank() - 1}, false) : left ? x : mT(x));
}

Tensor invert(const Tensor& a, Quad tolerance) {
  require_square(a);
  linalg_dtype({a});
  const Tensor inverse = Factors(a, tolerance).inverse();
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
  return b ? solve_system(cast(a, dtype), cast(*b, dtype), true, tolerance) : invert(cast(a, dtype), tolerance);
}

const Family kSolve{
    {"linalg$solve", +[](const Operand& a, const Operand& b, bool left) { return solve_system(a, b, left, 0); }},
    {"linalg$inv", +[](In a) { return invert(a, 0); }},
    {"inverse", +[](In a) { return invert(a, 0); }},
    {"solve", solve},
};

}  // namespace
}  // namespace qt::ops
