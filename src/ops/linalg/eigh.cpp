// Eigenvalues and eigenvectors of symmetric and Hermitian matrices.
#include "linalg/orthogonal/eigh.h"

#include "ops/linalg/spectral.h"

namespace qt::ops {
namespace {

Tensors eigh_gradient(const Tensors& grads, const Tensors& saved, const std::vector<bool>& /*wanted*/) {
  const Tensor& v = saved[1];
  const Tensor to_values = or_zeros(grads[0], saved[0]);
  if (!grads[1].defined()) return {matmul(v * unsqueeze(to_values, -2), mH(v))};
  const Tensor to_v = is_complex(v.dtype()) ? with_phases_fixed(grads[1], v, phase_slopes(grads[1], v)) : grads[1];
  const Tensor turns = over_gaps(skew_part(matmul(mH(v), to_v)), saved[0], -1, unused_pairs(to_values, {grads[1]}));
  return {matmul(matmul(v, turns + diag_embed(to_values)), mH(v))};
}

Tensors decompose(const Tensor& given, bool upper, bool vectors_wanted) {
  require_square(given);
  const Tensor a = mirrored_lower(upper ? mH(given) : given);
  if (any_true(logical_not(isfinite(a)))) require_finite(upper ? triu(given) : tril(given));
  const int64_t n = a.size(-1);
  const bool with_vectors = vectors_wanted || autograd::is_recorded({a});
  Tensors results = in_wide_type(a, [&](auto zero, In wide) {
    using T = decltype(zero);
    Tensors made{for_each_of(real(wide.alias()), {n}), for_each_of(wide, {n, with_vectors ? n : 0})};
    const Batch<const T> matrices(wide, batch_shape(a));
    const Batch<T> vectors(made[1], batch_shape(a));
    auto* values = made[0].write<RealOf<T>>();
    for_each_matrix<T>("eigendecomposition", matrix_count(a), factor_terms(a) * (with_vectors ? 2.3 : 1.2),
                       [&](int64_t i) { linalg::eigh<T>(matrices[i], values + i * n, vectors[i]); });
    return made;
  });
  autograd::record_jointly("LinalgEighBackward0", results, {a}, results, eigh_gradient);
  return results;
}

bool names_upper(const Argument& triangle) {
  const auto name = triangle.as<std::string>();
  if (name != "L" && name != "U" && name != "l" && name != "u") triangle.reject(R"("L" or "U")");
  return name == "U" || name == "u";
}

Value eigh(const Tensor& a, const Argument& triangle) {
  return parts({"eigenvalues", "eigenvectors"}, decompose(a, names_upper(triangle), true));
}

Tensor eigvalsh(const Tensor& a, const Argument& triangle) {
  return decompose(a, names_upper(triangle), false).front();
}

const Family kEigh{
    {"linalg.eigh(A, UPLO = 'L')", eigh, kAutocastWide | kComplex},
    {"linalg.eigvalsh(A, UPLO = 'L')", eigvalsh, kAutocastWide | kComplex},
};

}  // namespace

Tensor eigenvalues(const Tensor& a) { return decompose(a, false, false).front(); }

}  // namespace qt::ops
