// A = U diag(S) V'.
#include "linalg/orthogonal/svd.h"

#include "ops/linalg/spectral.h"

namespace qt::ops {
namespace {

// Townsend (2016), in partial fractions, so that no singular value is squared.
Tensors svd_gradient(const Tensors& grads, const Tensors& saved, const std::vector<bool>& /*wanted*/) {
  const Tensor& s = saved[1];
  const int64_t k = s.size(-1);
  const Tensor u = columns_of(saved[0], 0, k);
  const Tensor v = columns_of(mH(saved[2]), 0, k);
  const Tensor to_s = or_zeros(grads[1], s);
  if (!grads[0].defined() && !grads[2].defined()) return {matmul(u * unsqueeze(to_s, -2), mH(v))};

  constexpr std::string_view remedy = "full_matrices = FALSE";
  Tensor to_u = thin_gradient(or_zeros(grads[0], saved[0]), k, remedy);
  Tensor to_v = thin_gradient(mH(or_zeros(grads[2], saved[2])), k, remedy);
  const Tensor unused = unused_pairs(to_s, {to_u, to_v});
  if (is_complex(u.dtype())) {
    const Tensor slopes = phase_slopes(to_u, u) + phase_slopes(to_v, v);
    const bool wide = u.size(-2) < v.size(-2);
    Tensor& to_shorter = wide ? to_u : to_v;
    to_shorter = with_phases_fixed(to_shorter, wide ? u : v, slopes);
  }
  const Tensor left = matmul(mH(u), to_u);
  const Tensor right = matmul(mH(v), to_v);
  const Tensor middle = over_gaps(skew_part(left + right), s, -1, unused) +
                        over_gaps(skew_part(left - right), s, 1, unused) + diag_embed(to_s);
  // The longer vectors can also turn out of their span.
  const Tensor divisors = unsqueeze(where(unused & eq(s, 0), 1, s), -2);
  if (v.size(-2) > k) return {matmul(u, mH(matmul(v, mH(middle)) + (to_v - matmul(v, right)) / divisors))};
  const Tensor inside = matmul(u, middle);
  return {matmul(u.size(-2) > k ? inside + (to_u - matmul(u, left)) / divisors : inside, mH(v))};
}

enum class Vectors { none, thin, full };

Tensors decompose(const Tensor& a, Vectors vectors) {
  require_matrix(a);
  require_finite(a);
  if (vectors == Vectors::none && autograd::is_recorded({a})) vectors = Vectors::thin;
  const int64_t m = a.size(-2);
  const int64_t n = a.size(-1);
  const int64_t k = std::min(m, n);
  const auto count = [&](int64_t size) { return vectors == Vectors::full ? size : vectors == Vectors::thin ? k : 0; };
  Tensors results = in_wide_type(a, [&](auto zero, In wide) {
    using T = decltype(zero);
    Tensors made{for_each_of(wide, {m, count(m)}), for_each_of(real(wide.alias()), {k}),
                 for_each_of(wide, {count(n), n})};
    const Batch<const T> matrices(wide, batch_shape(a));
    const Batch<T> u(made[0], batch_shape(a));
    const Batch<T> vh(made[2], batch_shape(a));
    auto* values = made[1].write<RealOf<T>>();
    for_each_matrix<T>("SVD", std::max({matrix_count(a), matrix_count(made[0]), matrix_count(made[2])}),
                       factor_terms(a) * (vectors == Vectors::none ? 2.7 : 5),
                       [&](int64_t i) { linalg::svd<T>(matrices[i], values + i * k, u[i], vh[i].transposed()); });
    return made;
  });
  autograd::record_jointly("LinalgSvdBackward0", results, {a}, results, svd_gradient);
  return results;
}

// PyTorch's driver only chooses among CUDA's routines.
void refuse_driver(const Argument& driver) {
  if (!driver.value().is_none()) driver.reject("NULL");
}

Value svd(const Tensor& a, bool full_matrices, const Argument& driver) {
  refuse_driver(driver);
  return parts({"U", "S", "Vh"}, decompose(a, full_matrices ? Vectors::full : Vectors::thin));
}

Tensor svdvals(const Tensor& a, const Argument& driver) {
  refuse_driver(driver);
  return singular_values(a);
}

// The older form, which gives V itself, and zeros for the vectors that it does not compute.
Value old_svd(const Tensor& a, bool some, bool compute_uv) {
  const Tensors usv = decompose(a, !compute_uv ? Vectors::none : some ? Vectors::thin : Vectors::full);
  const auto blank = [&](int64_t size) { return zeros(concatenated(batch_shape(a), {size, size}), a.dtype()); };
  return parts({"U", "S", "V"},
               {compute_uv ? usv[0] : blank(a.size(-2)), usv[1], compute_uv ? clone(mH(usv[2])) : blank(a.size(-1))});
}

const Family kSvd{
    {"linalg.svd(A, full_matrices = true, driver = none)", svd, kAutocastWide | kComplex},
    {"linalg.svdvals(A, driver = none)", svdvals, kAutocastWide | kComplex},
    {"svd(input, some = true, compute_uv = true)", old_svd, kAutocastWide | kComplex},
};

}  // namespace

Tensors thin_svd(const Tensor& a) { return decompose(a, Vectors::thin); }

Tensor singular_values(const Tensor& a) { return decompose(a, Vectors::none)[1]; }

}  // namespace qt::ops
