// A = L L' for a positive definite A, and solving with L.
#include "linalg/solve/cholesky.h"

#include "ops/linalg/linalg.h"

namespace qt::ops {
namespace {

// L'^-1 M L^-1, where M is half of L' grad with its lower triangle mirrored (Murray, 2016).
Tensor cholesky_gradient(const Tensor& grad, const Tensor& l) {
  const Tensor product = matmul(mH(l), grad);
  const Tensor middle = halved(tril(product) + mH(tril(product, -1)));
  return symmetric_part(divide_left(mH(l), Side::upper, mH(divide_left(mH(l), Side::upper, middle))));
}

// U with U'U = A, from the upper triangles.
Tensor upper_factor(const Tensor& a, int32_t* orders) {
  Tensor u = Tensor::uninitialized(a.shape(), a.dtype());
  visit_inexact(a.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const Batch<const T> matrices(a, batch_shape(a));
    const Batch<T> factors(u, batch_shape(a));
    for_each_matrix<T>("Cholesky", matrix_count(a), factor_terms(a) / 6, [&](int64_t i) {
      orders[i] = static_cast<int32_t>(linalg::factor_cholesky<T>(matrices[i], factors[i]));
    });
  });
  return u;
}

// The factor, and the order of each matrix's first minor that is not positive definite, or 0.
Tensors factor(const Tensor& a, bool upper, bool check_errors) {
  require_square(a);
  const Tensor info = zeros(batch_shape(a), DType::int32);
  auto* orders = info.write<int32_t>();
  const Tensor source = upper ? a : mT(a.alias());
  const Tensor u = backend::cholesky(source, orders, [&] { return upper_factor(source, orders); });
  for (int64_t i = 0; check_errors && i < info.numel(); ++i) {
    if (orders[i] == 0) continue;
    require_finite(upper ? triu(a.alias()) : tril(a.alias()));
    fail(Fault::singular, matrix_name(a, i), " is not positive definite in ", a.dtype(),
         ": the leading minor of order ", int64_t{orders[i]}, " is not positive.", precision_advice(a.dtype()));
  }
  const Tensor result = upper ? u : clone(mT(u));
  const auto rule = [upper, failed = per_matrix(ne(info, 0))](In grad, In factor) {
    return unless_failed(failed, grad, factor,
                         [&](In x) { return upper ? cholesky_gradient(mH(grad), mH(x)) : cholesky_gradient(grad, x); });
  };
  return {Record("LinalgCholeskyExBackward0", result).wrt(a, rule, result), info};
}

Tensor cholesky(const Tensor& a, bool upper) { return factor(a, upper, true).front(); }

Tensor lower_factor(const Tensor& given, bool upper) {
  require_square(given);
  require_regular(given, upper ? Side::upper : Side::lower);
  return upper ? mH(given) : given;
}

Tensor cholesky_solve(const Operand& b, const Operand& given, bool upper) {
  const DType dtype = linalg_dtype({b, given});
  const Tensor l = lower_factor(settle(given, dtype), upper);
  require_system(l, b);
  return named("CholeskySolveBackward0",
               divide_left(mH(l), Side::upper, divide_left(l, Side::lower, settle(b, dtype))));
}

Tensor cholesky_inverse(const Tensor& given, bool upper) {
  const Tensor l = lower_factor(given, upper);
  const Tensor root = divide_left(l, Side::lower, eye(l.size(-1), {}, l.dtype()));
  return named("CholeskyInverseBackward0", matmul(mH(root), root));
}

const Family kCholesky{
    {"linalg.cholesky(A, upper = false)", cholesky, kAutocastWide | kGpu | kComplex},
    {"linalg.cholesky_ex(A, upper = false, check_errors = false)",
     +[](In a, bool upper, bool check) {
       return parts({"L", "info"}, factor(a, upper, check));
     },
     kAutocastWide | kGpu | kComplex},
    {"cholesky(input, upper = false)", cholesky, kAutocastWide | kGpu | kComplex},
    {"cholesky_solve(input, input2, upper = false)", cholesky_solve, kAutocastWide | kGpu | kComplex},
    {"cholesky_inverse(input, upper = false)", cholesky_inverse, kAutocastWide | kComplex},
};

}  // namespace
}  // namespace qt::ops
