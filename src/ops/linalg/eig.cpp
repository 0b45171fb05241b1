// Eigenvalues, eigenvectors and the Schur form of any square matrix.
#include "linalg/schur/eig.h"

#include "linalg/schur/schur.h"
#include "ops/linalg/spectral.h"

namespace qt::ops {
namespace {

// The work of the QR iteration, as a multiple of that of a product.
constexpr double kSchurTerms = 12;

Tensor inverse_of_vectors(const Tensor& vectors) {
  try {
    return inverse(vectors);
  } catch (const Error& error) {
    if (error.fault() != Fault::singular) throw;
    fail(Fault::autograd, "the eigenvalues of a matrix have no gradient if its eigenvectors are not independent.");
  }
}

// Boeddeker and others (2017), for vectors of length 1.
Tensors eig_gradient(const Tensors& grads, const Tensors& saved, const std::vector<bool>& /*wanted*/) {
  const Tensor& v = saved[1];
  const Tensor to_values = or_zeros(grads[0], saved[0]);
  const Tensor left = mH(inverse_of_vectors(v));
  if (!grads[1].defined()) return {matmul(left * unsqueeze(to_values, -2), mH(v))};
  const Tensor to_vectors = with_phases_fixed(grads[1], v, phase_slopes(grads[1], v));
  const Tensor across = to_vectors - v * sum(real(conj(v) * to_vectors), Dims{-2}, true);
  const Tensor turns = over_gaps(matmul(mH(v), across), conj(saved[0]), -1, unused_pairs(to_values, {grads[1]}));
  return {matmul(matmul(left, turns + diag_embed(to_values)), mH(v))};
}

Tensors eigenpairs(const Tensor& given, bool vectors_wanted) {
  require_square(given);
  require_finite(given);
  const Tensor a = cast(given, complex_dtype(given.dtype()));
  const int64_t n = a.size(-1);
  const bool with_vectors = vectors_wanted || autograd::is_recorded({a});
  Tensors results = in_wide_type(a, [&](auto zero, In wide) {
    using T = Complex<RealOf<decltype(zero)>>;
    Tensors made{for_each_of(wide, {n}), for_each_of(wide, {n, with_vectors ? n : 0})};
    const Batch<const T> matrices(wide, batch_shape(a));
    const Batch<T> vectors(made[1], batch_shape(a));
    T* values = made[0].write<T>();
    for_each_matrix<RealOf<T>>("eigendecomposition", matrix_count(a), factor_terms(a) * kSchurTerms,
                               [&](int64_t i) { linalg::eig<T>(matrices[i], values + i * n, vectors[i]); });
    return made;
  });
  autograd::record_jointly("LinalgEigBackward0", results, {a}, results, eig_gradient);
  return results;
}

Value eig(const Tensor& a) { return parts({"eigenvalues", "eigenvectors"}, eigenpairs(a, true)); }

Tensor eigvals(const Tensor& a) { return eigenpairs(a, false).front(); }

Tensors schur_gradient(const Tensors& /*grads*/, const Tensors& /*saved*/, const std::vector<bool>& /*wanted*/) {
  fail(Fault::autograd, "the Schur form is not unique, and has no gradient. Use linalg$eig(), or detach the matrix.");
}

Value schur(const Tensor& given, const Argument& output) {
  const auto kind = output.as<std::string>();
  if (kind != "real" && kind != "complex") output.reject(R"("real" or "complex")");
  require_square(given);
  require_finite(given);
  const Tensor a = kind == "complex" ? cast(given, complex_dtype(given.dtype())) : given;
  const int64_t n = a.size(-1);
  const Tensors results = in_wide_type(a, [&](auto zero, In wide) {
    using T = decltype(zero);
    Tensors made{for_each_of(wide, {n, n}), for_each_of(wide, {n, n})};
    const Batch<const T> matrices(wide, batch_shape(a));
    const Batch<T> forms(made[0], batch_shape(a));
    const Batch<T> bases(made[1], batch_shape(a));
    for_each_matrix<RealOf<T>>("Schur form", matrix_count(a), factor_terms(a) * kSchurTerms,
                               [&](int64_t i) { linalg::schur<T>(matrices[i], forms[i], bases[i]); });
    return made;
  });
  autograd::record_jointly("LinalgSchurBackward0", results, {a}, {}, schur_gradient);
  return parts({"T", "Z"}, results);
}

const Family kEig{
    {"linalg.eig(A)", eig, kAutocastWide | kComplex},
    {"linalg.eigvals(A)", eigvals, kAutocastWide | kComplex},
    {"linalg.schur(A, output = 'real')", schur, kAutocastWide | kComplex},
};

}  // namespace
}  // namespace qt::ops
