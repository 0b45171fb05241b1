// Functions of the directions of vectors. None overflows, and a vector with infinite elements points along those.
#include "cpu/map/search.h"
#include "number/math.h"
#include "ops/nn/nn.h"

namespace qt::ops {
namespace {

// Vectors whose squares stay in range, and a small length in the same units.
struct Rescaled {
  Tensor vectors;
  Tensor least;
};

Rescaled rescaled(const Tensor& x, const Dims& dims, Quad least) {
  Tensor unit = scale_for_squares(x, dims);
  if (least > 0 && least.is_finite()) unit = maximum(unit, math::ldexp(Quad(1), math::ilogb(least)));
  if (!cpu::any_infinite(x)) return {any_true(ne(unit, 1)) ? x / unit : x, least / unit};
  const Tensor unbounded = isinf(amax(abs(x.alias()), dims, true));
  return {tamed(x / unit, unbounded), where(unbounded, 0, least / unit)};
}

Quad checked_eps(const Scalar& eps) {
  if (!(eps.value() >= 0)) fail(Fault::argument, "`eps` must be zero or more, not ", eps, ".");
  return eps.value();
}

Tensor rms_norm(const Operand& input, const Shape& shape, const MaybeOperand& weight,
                const std::optional<Scalar>& eps) {
  const int64_t first = first_normalized_dim(input, shape);
  if (weight && weight->shape() != shape)
    fail(Fault::shape, "`weight` must have shape ", shape, ", not ", weight->shape(), ".");
  require_floating(input.dtype());
  const DType promoted = result_type({input, weight.value_or(input)});
  const DType dtype = promoted == DType::float128 || input.is_literal() ? promoted : input.dtype();
  const Dims all = all_dims(input.rank());
  const Dims dims(all.begin() + first, all.end());
  const Quad padding = eps ? checked_eps(*eps) : float_format(compute_dtype(dtype)).epsilon();
  const auto [x, least] = rescaled(computed(input, dtype), dims, math::sqrt(padding));
  const Tensor y = x * rsqrt(mean(x * x, dims, true) + least * least);
  return cast(weight ? y * computed(*weight, dtype) : y, dtype);
}

Tensor cosine_similarity(const Operand& a, const Operand& b, int64_t dim, const Scalar& eps) {
  const DType dtype = result_type({a, b});
  require_floating(dtype);
  const Shape shape = broadcast_shapes(a.shape(), b.shape());
  const Dims dims = reduced_dims(broadcast_to(a.alias(), shape), Dims{dim});
  const auto direction = [&](In given) {
    // Only the dim that is summed has to be spread before the norm is taken.
    Shape own = concatenated(Shape(length(shape) - given.rank(), 1), given.shape());
    for (const int64_t d : dims) own[d] = shape[d];
    const auto [x, least] = rescaled(broadcast_to(computed(given, dtype), own), dims, checked_eps(eps));
    return x / clamp(vector_norm(x, 2, dims, true), least, {});
  };
  return cast(sum(direction(a) * direction(b), dims), dtype);
}

const Family kDirections{
    {"rms_norm(input, normalized_shape, weight = none, eps = none)", rms_norm, kFunction},
    {"nn.functional.rms_norm(input, normalized_shape, weight = none, eps = none)", SameAs{"rms_norm"}},
    {"cosine_similarity(x1, x2, dim = 1, eps = 1e-8)", cosine_similarity, kFunction},
    {"nn.functional.cosine_similarity(x1, x2, dim = 1, eps = 1e-8)", SameAs{"cosine_similarity"}},
};

}  // namespace
}  // namespace qt::ops
