// Numerical rank, and what rests on it: pseudoinverses and least squares.
#include "ops/linalg.h"

namespace qt::ops {
namespace {

using Tolerance = std::optional<Operand>;

void require_in_range(const Tensor& sizes) {
  if (any_true(isinf(sizes)))
    fail(Fault::value, "the norm of the matrix overflows ", sizes.dtype(), ". Scale it down.");
}

// Whether each singular value is above max(atol, rtol * the largest). rtol is epsilon times the longer side, unless
// either is given.
Tensor significant(const Tensor& a, const Tensor& values, const Tolerance& atol, const Tolerance& rtol) {
  for (const Tolerance& tolerance : {atol, rtol}) {
    if (tolerance && !broadcasts_to(tolerance->shape(), batch_shape(a)))
      fail(Fault::shape, "a tolerance of shape ", tolerance->shape(), " does not fit a batch of shape ", batch_shape(a),
           ".");
    if (tolerance && any_true(logical_not(ge(*tolerance, 0))))
      fail(Fault::argument, "a tolerance must be zero or more.");
  }
  require_in_range(values);
  const Tensor sizes = abs(values.alias());
  if (sizes.size(-1) == 0) return gt(sizes, 0);
  const Tensor absolute = cast(atol.value_or(0), DType::float128);
  const Quad usual = float_format(a.dtype()).epsilon() * std::max(a.size(-2), a.size(-1));
  const Tensor relative = rtol ? Tensor(*rtol) : cast(eq(absolute, 0), DType::float128) * usual;
  return gt(sizes, unsqueeze(maximum(absolute, cast(amax(sizes, Dims{-1}, false), DType::float128) * relative), -1));
}

// An argument that PyTorch has under an old name and a new one.
Tolerance either(const Tolerance& older, const Tolerance& newer, std::string_view names) {
  if (older && newer) fail(Fault::argument, "give only one of ", names, ".");
  return older ? older : newer;
}

Tensor matrix_rank(const Tensor& a, const Tolerance& tol, bool hermitian, const Tolerance& atol,
                   const Tolerance& rtol) {
  const Tensor values = hermitian ? eigenvalues(a.alias()) : singular_values(a.alias());
  return sum(significant(a, values, either(tol, atol, "`tol` and `atol`"), tol && !rtol ? Operand(0) : rtol), Dims{-1});
}

// The gradient among matrices of the same rank (Golub and Pereyra, 1973).
Tensor pinv_gradient(const Tensor& grad, const Tensor& a, const Tensor& p) {
  if (a.size(-2) < a.size(-1)) return mT(pinv_gradient(mT(grad), mT(a), mT(p)));
  const Tensor inner = matmul(p, mT(grad));
  const Tensor from_range = matmul(mT(grad), matmul(p, mT(p)));
  const Tensor from_kernel = matmul(mT(p), inner);
  return from_range - matmul(a, matmul(p, from_range)) + from_kernel - matmul(from_kernel, matmul(p, a)) -
         matmul(mT(p), matmul(grad, mT(p)));
}

// `kept` says which singular values count.
Tensor pseudoinverse(const Tensor& a, FunctionRef<Tensor(const Tensor& values)> kept) {
  const Tensors usv = thin_svd(a.alias());
  const Tensor p = matmul(mT(usv[2]) / unsqueeze(where(kept(usv[1]), usv[1], Quad::infinity()), -2), mT(usv[0]));
  return Record("LinalgPinvBackward0", p).wrt(a, pinv_gradient, a, p);
}

Tensor pinv(const Tensor& a, const Tolerance& rcond, bool hermitian, const Tolerance& atol, const Tolerance& rtol) {
  if (hermitian) require_square(a);
  return pseudoinverse(hermitian ? mirrored_lower(a) : a, [&](In values) {
    return significant(a, values, atol, either(rcond, rtol, "`rcond` and `rtol`"));
  });
}

// PyTorch's default of 1e-15 is for float64, and shrinks with quad's epsilon.
Tensor pinverse(const Tensor& a, const Tolerance& rcond) {
  return pinv(a, rcond.value_or(a.dtype() == DType::float128 ? 1e-33 : 1e-15), false, {}, {});
}

// A matrix of full rank is solved by QR, whose error does not depend on the scales of the columns. Any other gets the
// shortest solution, from its pseudoinverse.
Value lstsq(const Operand& matrix, const Operand& rhs, const std::optional<Scalar>& rcond,
            const Argument& given_driver) {
  const auto driver = given_driver.as<std::optional<std::string>>().value_or("gelsy");
  if (driver != "gels" && driver != "gelsy" && driver != "gelsd" && driver != "gelss")
    given_driver.reject(R"("gels", "gelsy", "gelsd" or "gelss")");
  require_matrix(matrix);
  const bool vectors = is_vector_side(matrix, rhs);
  if (!vectors || rhs.size(-1) != matrix.size(-2)) require_system(matrix, rhs);
  const DType dtype = linalg_dtype({matrix, rhs});
  const Tensor a = settle(matrix, dtype);
  const Tensor b = vectors ? unsqueeze(settle(rhs, dtype), -1) : settle(rhs, dtype);
  require_finite(a);
  require_finite(b, "right-hand side");

  const bool wide = a.size(-2) < a.size(-1);
  Tensors qr = thin_qr(wide ? mT(a) : a);
  require_in_range(qr[1]);
  const Tensor none = zeros({0}, dtype);
  const Tensor values = driver == "gels" ? none : singular_values(qr[1].alias());
  // As in LAPACK, a negative rcond stands for epsilon.
  const Tolerance rtol =
      !rcond ? Tolerance() : Operand(rcond->value() < 0 ? float_format(dtype).epsilon() : rcond->value());
  Tensor kept = significant(a, values, {}, rtol);
  const Tensor deficient = per_matrix(gt(sum(logical_not(kept), Dims{-1}), 0));
  const bool any_deficient = any_true(deficient);
  if (any_deficient) {
    const Tensor regular = where(deficient, eye(a.size(-2), a.size(-1), dtype), a);
    qr = thin_qr(wide ? mT(regular) : regular);
  }
  require_regular(qr[1], Side::upper);
  Tensor x = wide ? matmul(qr[0], divide_left(mT(qr[1]), Side::lower, b))
                  : divide_left(qr[1], Side::upper, matmul(mT(qr[0]), b));
  if (any_deficient) x = where(deficient, matmul(pseudoinverse(a, [&](In) { return kept; }), b), x);

  const bool has_residuals = a.size(-2) > a.size(-1) && driver != "gelsy" && !any_deficient;
  const Tensor residuals = has_residuals ? sum(pow(matmul(a, x) - b, 2), Dims{-2}) : none;
  const auto for_batch = [&](In each, const Shape& shape) {
    return clone(broadcast_to(each, concatenated(batch_shape(x), shape)));
  };
  return parts({"solution", "residuals", "rank", "singular_values"},
               {named("LinalgLstsqBackward0", vectors ? drop_dims(x, {x.rank() - 1}, false) : x), residuals,
                driver == "gels" ? zeros({0}, DType::int64) : for_batch(sum(kept, Dims{-1}), {}),
                driver == "gelsd" || driver == "gelss" ? for_batch(values, {values.size(-1)}) : none});
}

const Family kLeastSquares{
    {"linalg$matrix_rank", matrix_rank}, {"linalg$pinv", pinv}, {"pinverse", pinverse}, {"linalg$lstsq", lstsq}};

}  // namespace
}  // namespace qt::ops
