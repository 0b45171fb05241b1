// The principal square root and logarithm of a matrix.
#include "linalg/schur/functions.h"
#include "ops/linalg/spectral.h"

namespace qt::ops {
namespace {

using linalg::Obstacle, linalg::Principal;

[[noreturn]] void refuse_matrix(Principal function, Obstacle obstacle, const Tensor& a, int64_t index) {
  const std::string matrix = matrix_name(a, index);
  const char* name = function == Principal::log ? "logarithm" : "square root";
  if (obstacle == Obstacle::overflow) fail(Fault::value, "the ", name, " of ", matrix, " overflows.");
  if (obstacle == Obstacle::negative_eigenvalue) {
    fail(Fault::value, matrix, " has a negative eigenvalue, so its principal ", name, " is not real. Convert it to ",
         complex_dtype(a.dtype()), " first.");
  }
  fail(Fault::singular, matrix, function == Principal::log ? " is singular" : " has a defective eigenvalue of zero",
       ", and has no principal ", name, ".", precision_advice(a.dtype()));
}

Tensor principal(Principal function, const Tensor& a);

// f([A, E; 0, A]) has the derivative of f along E in its upper right corner (Mathias, 1996).
Tensor derivative_along(Principal function, const Tensor& a, const Tensor& given) {
  const int64_t n = a.size(-1);
  // A direction that is not finite makes the whole derivative of its matrix NaN.
  const Tensor direction = where(isfinite(given), given, 0);
  const Tensor spoiled = sum(given.alias() * 0, Dims{-2, -1}, true);
  // E is as small as the rounding errors of A, so that it does not make the eigenvalues look defective.
  const FloatFormat format = float_format(a.dtype());
  const Tensor power = leading_power(a, {-2, -1});
  const Tensor size =
      maximum(power * Operand(format.epsilon()), minimum(power, Operand(format.smallest_normal() / format.epsilon())));
  const Tensor step = leading_power(direction, {-2, -1});
  const Tensor upper = cat({a, direction / step * size}, a.rank() - 1);
  const Tensor whole = cat({upper, cat({zeros_like(a), a}, a.rank() - 1)}, a.rank() - 2);
  try {
    return columns_of(rows_of(principal(function, whole), 0, n), n, n) / size * step + spoiled;
  } catch (const Error& error) {
    if (error.fault() != Fault::singular) throw;
    fail(Fault::autograd, "the square root or logarithm of a singular matrix has no gradient.");
  }
}

Tensor principal(Principal function, const Tensor& a) {
  require_square(a);
  require_finite(a);
  const int64_t n = a.size(-1);
  const bool must_be_real = !is_complex(a.dtype());
  std::vector<Obstacle> obstacles(matrix_count(a));
  const auto compute = [&](auto zero, In wide) {
    using T = Complex<RealOf<decltype(zero)>>;
    const Tensor made = for_each_of(wide, {n, n});
    const Batch<const T> matrices(wide, batch_shape(a));
    const Batch<T> results(made, batch_shape(a));
    const double terms = factor_terms(a) * (function == Principal::log ? 60 : 20);
    for_each_matrix<RealOf<T>>("matrix function", matrix_count(a), terms, [&](int64_t i) {
      obstacles[i] = linalg::principal_function<T>(function, matrices[i], must_be_real, results[i]);
    });
    for (int64_t i = 0; i < matrix_count(a); ++i) {
      if (obstacles[i] != Obstacle::none) refuse_matrix(function, obstacles[i], a, i);
    }
    return Tensors{made};
  };
  const Tensor result = in_wide_type(cast(a.alias(), complex_dtype(a.dtype())), compute).front();
  // A conjugate of A itself would move a negative eigenvalue across the cut.
  return Record(function == Principal::log ? "LinalgMatrixLogBackward0" : "LinalgMatrixSqrtBackward0",
                must_be_real ? clone(real(result)) : result)
      .wrt(
          a, [function](In grad, In x) { return mH(derivative_along(function, x, cast(mH(grad), x.dtype()))); }, a);
}

const Family kPrincipalFunctions{
    {"linalg.matrix_sqrt(A)", +[](In a) { return principal(Principal::sqrt, a); }, kAutocastWide | kComplex},
    {"linalg.matrix_log(A)", +[](In a) { return principal(Principal::log, a); }, kAutocastWide | kComplex},
};

}  // namespace
}  // namespace qt::ops
