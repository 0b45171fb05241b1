// A = Q R.
#include "linalg/orthogonal/qr.h"

#include "backend/copy.h"
#include "ops/linalg/linalg.h"

namespace qt::ops {
namespace {

using linalg::Aligned;

// Seeger and others (2017), for a square R. The further columns of a wide R are Q' times those of A.
Tensor qr_gradient(Tensor to_q, const Tensor& to_r, const Tensor& q, const Tensor& r) {
  const int64_t k = q.size(-1);
  const int64_t extra = r.size(-1) - k;
  const Tensor square = columns_of(r, 0, k);
  if (extra > 0) to_q = to_q + matmul(q, matmul(columns_of(r, k, extra), mH(columns_of(to_r, k, extra))));
  const Tensor product = matmul(square, mH(triu(columns_of(to_r, 0, k)))) - matmul(mH(to_q), q);
  const Tensor first = divide_right(to_q + matmul(q, reflected_lower(product)), mH(square), Side::lower);
  return extra > 0 ? cat({first, matmul(q, columns_of(to_r, k, extra))}, -1) : first;
}

enum class Mode { reduced, complete, r };

// Q, R, and the vectors of the reflections as rows.
Tensors factor(const Tensor& a, Mode mode, Aligned aligned = Aligned::keep) {
  require_matrix(a);
  require_finite(a);
  const int64_t m = a.size(-2);
  const int64_t k = std::min(m, a.size(-1));
  const int64_t inner = mode == Mode::complete ? m : k;
  const bool with_q = mode != Mode::r || autograd::is_recorded({a});
  Tensors results = in_wide_type(a, [&](auto zero, In wide) {
    using T = decltype(zero);
    Tensors made{for_each_of(wide, {m, with_q ? inner : 0}), for_each_of(wide, {inner, a.size(-1)}),
                 for_each_of(wide, {k, m})};
    const Shape batch = batch_shape(a);
    const Batch<const T> matrices(wide, batch);
    const Batch<T> q(made[0], batch);
    const Batch<T> r(made[1], batch);
    const Batch<T> v(made[2], batch);
    for_each_matrix<T>("QR", matrix_count(made[with_q ? 0 : 1]), factor_terms(a) * (with_q ? 1.8 : 1), [&](int64_t i) {
      linalg::factor_qr<T>(matrices[i], v[i].transposed(), r[i], aligned);
      if (with_q) linalg::form_reflectors<T>(v[i].transposed(), q[i]);
    });
    return made;
  });
  const Tensors factors{results[0], results[1]};
  autograd::record_jointly("LinalgQrBackward0", factors, {a}, factors,
                           [k](const Tensors& grads, const Tensors& saved, const std::vector<bool>&) {
                             return Tensors{qr_gradient(thin_gradient(or_zeros(grads[0], saved[0]), k, "the reduced Q"),
                                                        rows_of(or_zeros(grads[1], saved[1]), 0, k),
                                                        columns_of(saved[0], 0, k), rows_of(saved[1], 0, k))};
                           });
  return results;
}

Mode mode_named(const Argument& given) {
  const auto name = given.as<std::string>();
  if (name != "reduced" && name != "complete" && name != "r") given.reject(R"("reduced", "complete" or "r")");
  return name == "r" ? Mode::r : name == "complete" ? Mode::complete : Mode::reduced;
}

Value qr(const Tensor& a, const Argument& given_mode) {
  const Mode mode = mode_named(given_mode);
  const Tensors results = factor(a, mode);
  return parts({"Q", "R"}, {mode == Mode::r ? zeros({0}, a.dtype()) : results[0], results[1]});
}

// For base R's qr(), on one matrix.

Value base_qr(const Tensor& a, const Argument& mode, bool lapack) {
  return parts({"Q", "R", "vectors"}, factor(a, mode_named(mode), lapack ? Aligned::keep : Aligned::flip));
}

// The last columns of the complete Q times Y, or their conjugate transpose times Y, without forming them. They are
// arbitrary, so the result has no gradient in A.
Tensor complement_product(const Tensor& a, const Tensor& y, bool transposed, bool lapack) {
  require_matrix(a);
  const int64_t m = a.size(-2);
  const int64_t k = std::min(m, a.size(-1));
  if (a.rank() != 2 || y.rank() != 2 || y.size(0) != (transposed ? m : m - k))
    fail(Fault::shape, "the shapes ", a.shape(), " and ", y.shape(), " do not belong together.");
  const Tensor vectors = factor(a.alias(), Mode::r, lapack ? Aligned::keep : Aligned::flip)[2];
  const Tensor padded = transposed ? y.alias() : cat({zeros({k, y.size(1)}, y.dtype()), y.alias()}, 0);
  const Tensor unit = range_scale(padded, {0});
  const Tensor whole =
      unit * in_wide_type(padded / unit, [&](auto zero, In wide) {
        using T = decltype(zero);
        const Tensor v = cpu::converted(vectors, wide.dtype());
        const Tensor product = backend::copied(wide, wide.dtype());
        linalg::apply_reflectors<T>(Batch<const T>(v, {})[0].transposed(), Batch<T>(product, {})[0], transposed);
        return Tensors{product};
      })[0];
  // The quad reflections read a NaN or an infinity as zero.
  const Tensor spoilt = gt(sum(logical_not(isfinite(y)), Dims{0}), 0);
  const Tensor result = where(spoilt, Quad::nan(), transposed ? rows_of(whole, k, m - k) : whole);
  const auto to_a = [=, shape = a.shape()](In grad, In y) {
    if (m > k && any_true(grad) && any_true(y)) refuse_arbitrary_vectors(k, "the reduced Q");
    return zeros(shape, grad.dtype());
  };
  const auto to_y = [=, dtype = a.dtype()](In grad, In a) {
    return complement_product(cast(a, dtype), grad, !transposed, lapack);
  };
  return Record("LinalgQrBackward0", result).wrt(a, to_a, y).wrt(y, to_y, a);
}

Value column_order(const Tensor& a, const std::optional<Scalar>& tolerance) {
  require_matrix(a);
  require_finite(a);
  const Tensors results = in_wide_type(a, [&](auto zero, In wide) {
    using T = decltype(zero);
    const Tensor order = Tensor::uninitialized({a.size(-1)}, DType::int64);
    const int64_t rank = linalg::order_columns<T>(Batch<const T>(wide, batch_shape(a))[0],
                                                  tolerance ? std::optional(tolerance->to<RealOf<T>>()) : std::nullopt,
                                                  order.write<int64_t>());
    return Tensors{order, Tensor::scalar(rank, DType::int64)};
  });
  return parts({"order", "rank"}, results);
}

const Family kQr{
    {"linalg.qr(A, mode = 'reduced')", qr, kAutocastWide | kComplex},
    {"qr(x, mode, lapack)", base_qr, kInternal | kComplex},
    {"complement_product(x, y, transposed, lapack)", complement_product, kInternal | kComplex},
    {"column_order(x, tol)", column_order, kInternal | kComplex},
};

}  // namespace

Tensors thin_qr(const Tensor& a) { return factor(a, Mode::reduced); }

}  // namespace qt::ops
