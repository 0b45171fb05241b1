// Numerical rank, and what rests on it: pseudoinverses and least squares.
#include "ops/linalg/linalg.h"
#include "ops/linalg/products.h"

namespace qt::ops {
namespace {

using Tolerance = std::optional<Operand>;

// Whether each singular value is above max(atol, rtol * the largest). rtol is epsilon times the longer side, unless
// either is given. The values are those of A divided by `unit`.
Tensor significant(const Tensor& a, const Tensor& values, const Tolerance& atol, const Tolerance& rtol,
                   const Operand& unit = 1) {
  for (const Tolerance& tolerance : {atol, rtol}) {
    if (tolerance && !broadcasts_to(tolerance->shape(), batch_shape(a)))
      fail(Fault::shape, "a tolerance of shape ", tolerance->shape(), " does not fit a batch of shape ", batch_shape(a),
           ".");
    if (tolerance && is_complex(tolerance->dtype())) fail(Fault::argument, "a tolerance must be real.");
    if (tolerance && any_true(logical_not(ge(*tolerance, 0))))
      fail(Fault::argument, "a tolerance must be zero or more.");
  }
  const Tensor sizes = abs(values.alias());
  if (sizes.size(-1) == 0) return gt(sizes, 0);
  const Tensor absolute = cast(atol.value_or(0), DType::float128);
  const Quad usual = float_format(a.dtype()).epsilon() * std::max(a.size(-2), a.size(-1));
  const Tensor relative = rtol ? Tensor(*rtol) : cast(eq(absolute, 0), DType::float128) * usual;
  return gt(sizes,
            unsqueeze(maximum(absolute / unit, cast(amax(sizes, Dims{-1}, false), DType::float128) * relative), -1));
}

// An argument that PyTorch has under an old name and a new one.
Tolerance either(const Tolerance& older, const Tolerance& newer, std::string_view names) {
  if (older && newer) fail(Fault::argument, "give only one of ", names, ".");
  return older ? older : newer;
}

Tensor whole_matrix(const Tensor& a, bool hermitian) {
  hermitian ? require_square(a) : require_matrix(a);
  if (hermitian && !is_surely_finite(a)) require_finite(tril(a.alias()));
  return hermitian ? mirrored_lower(a) : a;
}

Tensor matrix_rank(const Tensor& given, const Tolerance& tol, bool hermitian, const Tolerance& atol,
                   const Tolerance& rtol) {
  const Tensor a = whole_matrix(given, hermitian).alias();
  const Tensor unit = drop_dims(range_scale(a, {-2, -1}), {a.rank() - 2, a.rank() - 1}, false);
  const Tensor values = hermitian ? eigenvalues(a / per_matrix(unit)) : singular_values(a / per_matrix(unit));
  return sum(significant(a, values, either(tol, atol, "`tol` and `atol`"), tol && !rtol ? Operand(0) : rtol, unit),
             Dims{-1});
}

// The gradient among matrices of the same rank (Golub and Pereyra, 1973).
Tensor pinv_gradient(const Tensor& grad, const Tensor& a, const Tensor& p) {
  if (a.size(-2) < a.size(-1)) return mH(pinv_gradient(mH(grad), mH(a), mH(p)));
  const Tensor inner = matmul(p, mH(grad));
  const Tensor from_range = matmul(mH(grad), matmul(p, mH(p)));
  const Tensor from_kernel = matmul(mH(p), inner);
  return from_range - matmul(a, matmul(p, from_range)) + from_kernel - matmul(from_kernel, matmul(p, a)) -
         matmul(mH(p), matmul(grad, mH(p)));
}

Tensor pinv(const Tensor& given, const Tolerance& rcond, bool hermitian, const Tolerance& atol, const Tolerance& rtol) {
  const Tensor a = whole_matrix(given, hermitian);
  const Tensor unit = drop_dims(range_scale(a, {-2, -1}), {a.rank() - 2, a.rank() - 1}, false);
  const Tensors usv = thin_svd(a.alias() / per_matrix(unit));
  const Tensor kept = significant(a, usv[1], atol, either(rcond, rtol, "`rcond` and `rtol`"), unit);
  const Tensor p =
      matmul(mH(usv[2]) / unsqueeze(where(kept, usv[1], Quad::infinity()), -2), mH(usv[0])) / per_matrix(unit);
  // The gradient has products of three pseudoinverses, which would leave the range long before it does.
  const auto rule = [](In grad, In a, In p) {
    const Tensor size = leading_power(p, {-2, -1});
    return pinv_gradient(grad, a * size, p / size) * size * size;
  };
  return Record("LinalgPinvBackward0", p).wrt(a, rule, a, p);
}

// PyTorch's default of 1e-15 is for float64, and shrinks with quad's epsilon.
Tensor pinverse(const Tensor& a, const Tolerance& rcond) {
  return pinv(a, rcond.value_or(has_quad_precision(a.dtype()) ? 1e-33 : 1e-15), false, {}, {});
}

// A = U diag(S) V', with an infinity for each singular value that does not count.
struct Truncated {
  Tensor u;
  Tensor s;
  Tensor v;
};

// The pseudoinverse of A times B, one factor at a time. The pseudoinverse itself has errors of epsilon over the least
// singular value in every direction, which would reach the residual. The gradient is Golub and Pereyra's again.
Tensor shortest_solution(const Truncated& svd, const Tensor& a, const Tensor& b) {
  Tensor x = matmul(svd.v, matmul(mH(svd.u), b.alias()) / unsqueeze(svd.s, -1));
  autograd::record_jointly(
      "LinalgLstsqBackward0", {x}, {a, b}, {a, b, x},
      [svd](const Tensors& grads, const Tensors& saved, const std::vector<bool>& wanted) {
        const Tensor& matrix = saved[0];
        const Tensor& solution = saved[2];
        const auto transposed = [&](In y) { return shortest_solution({svd.v, svd.s, svd.u}, mH(matrix), y); };
        const Tensor to_b = transposed(grads[0]);
        if (!wanted[0]) return Tensors{{}, to_b};
        const Tensors lefts{-to_b, saved[1] - matmul(matrix, solution), transposed(solution)};
        const Tensors rights{solution, shortest_solution(svd, matrix, to_b), grads[0] - matmul(mH(matrix), to_b)};
        return Tensors{summed_product(cat(lefts, -1), mH(cat(rights, -1)), matrix.shape()), to_b};
      });
  return x;
}

Tensor solution_at_rank(const Tensor& a, const Tensor& b, const Tensor& rank) {
  const Tensors usv = thin_svd(a.alias());
  const Tensor kept = lt(counting(usv[1].size(-1)), unsqueeze(rank, -1));
  return shortest_solution({usv[0], where(kept, usv[1], Quad::infinity()), mH(usv[2])}, a, b);
}

// Divisors that bring the small columns (along dim -2) or rows (along -1) up to near the largest.
Tensor leveling_scales(const Tensor& a, int64_t dim) {
  constexpr int tolerated_ratio = 64;
  return minimum(leading_power(a, {dim}), leading_power(a, {-2, -1}) / tolerated_ratio);
}

// The rank of each matrix, and whether it can only be solved at that rank with its columns leveled.
struct Rank {
  Tensor count;
  Tensor leveled;
};

// Singular values take small columns for noise, though a change of units is no loss of rank. So a matrix whose `plain`
// rank falls short is judged again at one scale.
Rank rank_at_one_scale(const Tensor& a, const Tensor& plain, const Tolerance& rtol) {
  const int64_t full = std::min(a.size(-2), a.size(-1));
  const auto raised = [&](In rank, In x, int64_t dim) {
    const Tensor scales = leveling_scales(x, dim);
    if (!any_true(lt(scales, amax(scales, Dims{-2, -1}, true)) & per_matrix(lt(rank, full)))) return rank;
    return maximum(rank, sum(significant(a, singular_values(x / scales), {}, rtol), Dims{-1}));
  };
  // The QR of a wide matrix is that of its transpose, which the scales of the rows do not harm.
  const Tensor before = a.size(-2) < a.size(-1) ? where(eq(raised(plain, a, -1), full), full, plain) : plain;
  const Tensor count = raised(before, a, -2);
  const Tensor leveled = gt(count, before) & lt(count, a.size(-1));
  const auto warn_of = [&](In faults, std::string_view rest) {
    if (!any_true(faults)) return;
    const auto first = cpu::nonzero(flattened(faults)).at(0).to<int64_t>();
    warn("rank", text(matrix_name(a, first), " is taken to have rank ", count.at(first).to<int64_t>(), rest));
  };
  warn_of(leveled,
          ", and its columns differ greatly in scale. The solution is the shortest once they are at one scale.");
  warn_of(gt(raised(count, a / leveling_scales(a, -2), -1), count),
          ", but only because some rows are far smaller than others. If they matter, use a wider dtype.");
  return {count, leveled};
}

// As in LAPACK, a negative rcond stands for epsilon. The default grows with the longer side, but no further than the
// tolerance of qr() in float32: a million rows would otherwise cut a design whose condition number is 10.
Operand lstsq_tolerance(const Tensor& a, const std::optional<Scalar>& rcond) {
  const Quad epsilon = float_format(a.dtype()).epsilon();
  if (rcond) return rcond->value() < 0 ? epsilon : rcond->value();
  return std::min(epsilon * std::max(a.size(-2), a.size(-1)), Quad(1e-4));
}

// A matrix of full rank is solved by QR, whose error does not depend on the scales of the columns. Any other gets the
// shortest solution, from its SVD.
Value lstsq(const Operand& matrix, const Operand& rhs, const std::optional<Scalar>& rcond,
            const Argument& given_driver) {
  const auto driver = given_driver.as<std::optional<std::string>>().value_or("gelsy");
  if (driver != "gels" && driver != "gelsy" && driver != "gelsd" && driver != "gelss")
    given_driver.reject(R"("gels", "gelsy", "gelsd" or "gelss")");
  require_matrix(matrix);
  const bool vectors = is_vector_side(matrix, rhs);
  if (!vectors || rhs.size(-1) != matrix.size(-2)) require_system(matrix, rhs);
  const DType dtype = linalg_dtype({matrix, rhs});
  Tensor a = settle(matrix, dtype);
  Tensor b = vectors ? unsqueeze(settle(rhs, dtype), -1) : settle(rhs, dtype);
  require_finite(a);
  require_finite(b, "right-hand side");
  const Tensor a_scale = range_scale(a, {-2, -1});
  // B shrinks with A, or the solution could overflow on the way.
  const Tensor b_scale = range_scale(b, {-2}) * maximum(a_scale, 1);
  if (any_true(ne(a_scale, 1))) a = a / a_scale;
  b = b / b_scale;

  const bool wide = a.size(-2) < a.size(-1);
  const int64_t full = std::min(a.size(-2), a.size(-1));
  Tensors qr = thin_qr(wide ? mH(a) : a);
  const Tensor none = zeros({0}, real_dtype(dtype));
  const Tensor values = driver == "gels" ? none : singular_values(qr[1].alias());
  const Tolerance rtol = lstsq_tolerance(a, rcond);
  const Tensor kept = significant(a, values, {}, rtol);
  Rank rank{full - sum(logical_not(kept), Dims{-1}), Tensor::scalar(false, DType::boolean)};
  if (!rcond && any_true(lt(rank.count, full))) rank = rank_at_one_scale(a.alias(), rank.count, rtol);
  const Tensor by_svd = lt(rank.count, full) | rank.leveled;
  const bool any_by_svd = any_true(by_svd);
  if (any_by_svd) {
    const Tensor regular = where(per_matrix(by_svd), eye(a.size(-2), a.size(-1), dtype), a);
    qr = thin_qr(wide ? mH(regular) : regular);
  }
  require_regular(qr[1], Side::upper);
  Tensor x = wide ? matmul(qr[0], divide_left(mH(qr[1]), Side::lower, b))
                  : divide_left(qr[1], Side::upper, matmul(mH(qr[0]), b));
  if (any_by_svd) {
    // With entries near 1, the products in the gradient stay in range.
    const Tensor scales = where(per_matrix(rank.leveled), leveling_scales(a, -2), leading_power(a, {-2, -1}));
    x = where(per_matrix(by_svd), solution_at_rank(a / scales, b, where(by_svd, rank.count, 0)) / mT(scales), x);
  }

  const bool has_residuals = a.size(-2) > a.size(-1) && driver != "gelsy" && !any_by_svd;
  const Tensor residuals = has_residuals ? sum(squared_abs((matmul(a, x) - b) * b_scale), Dims{-2}) : none;
  x = x * (b_scale / a_scale);
  const auto for_batch = [&](In each, const Shape& shape) {
    return clone(broadcast_to(each, concatenated(batch_shape(x), shape)));
  };
  return parts(
      {"solution", "residuals", "rank", "singular_values"},
      {named("LinalgLstsqBackward0", vectors ? drop_dims(x, {x.rank() - 1}, false) : x), residuals,
       driver == "gels" ? zeros({0}, DType::int64) : for_batch(rank.count, {}),
       driver == "gelsd" || driver == "gelss" ? for_batch(values * select(a_scale, -1, 0), {values.size(-1)}) : none});
}

const Family kLeastSquares{
    {"linalg.matrix_rank(A, tol = none, hermitian = false, atol = none, rtol = none)", matrix_rank,
     kAutocastWide | kComplex},
    {"linalg.pinv(A, rcond = none, hermitian = false, atol = none, rtol = none)", pinv, kAutocastWide | kComplex},
    {"pinverse(input, rcond = none)", pinverse, kAutocastWide | kComplex},
    {"linalg.lstsq(A, B, rcond = none, driver = none)", lstsq, kAutocastWide | kComplex},
};

}  // namespace
}  // namespace qt::ops
