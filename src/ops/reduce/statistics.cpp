// Spread, covariance and counts.
#include "api/op.h"
#include "number/math.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

Quad degrees_of_freedom(Quad count, Quad correction) {
  if (count <= correction)
    warn("degrees_of_freedom",
         text("the correction of ", Scalar(correction), " leaves no degrees of freedom, so the result is not finite."));
  return std::max<Quad>(count - correction, 0);
}

// var(x, dim, unbiased, keepdim, correction =), and var(x, unbiased).
template <bool Root>
Tensor variance(const Tensor& input, const Argument& dim, std::optional<bool> unbiased, bool keepdim,
                const std::optional<Scalar>& correction) {
  require_inexact(input.dtype());
  const auto* flag = dim.value().get<Scalar>();
  const bool dim_is_flag = flag != nullptr && flag->category() == Category::boolean && !unbiased;
  if (dim_is_flag) unbiased = flag->to<bool>();
  if (unbiased && correction) fail(Fault::argument, "takes `unbiased` or `correction`, not both.");
  const Dims dims = reduced_dims(input, dim_is_flag ? std::nullopt : dim.as<std::optional<Dims>>());
  const Quad freedom =
      degrees_of_freedom(reduced_count(input, dims), correction.value_or(unbiased.value_or(true)).value());
  const Tensor x = widened(input);
  const Tensor scale = scale_for_squares(x, dims);
  const Tensor deviations = centred(x / scale, dims);
  const Tensor scaled = sum(squared_abs(deviations), dims, true) / freedom;
  // The gradient of a standard deviation of zero is taken as zero, as that of a norm is.
  const Tensor constant = eq(scaled, 0);
  const Tensor kept = Root ? where(constant, 0, sqrt(where(constant, 1, scaled))) * scale : scaled * scale * scale;
  const Tensor spread = drop_dims(kept, dims, keepdim);
  return named(Root ? "StdBackward0" : "VarBackward0", cast(spread, real_dtype(input.dtype())));
}

Tensor checked_weights(const Tensor& weights, std::string_view name, const Tensor& rows) {
  if (weights.shape() != Shape{rows.size(1)}) {
    fail(Fault::shape, "`", name, "` has shape ", weights.shape(), ", and there are ",
         counted(rows.size(1), "observation"), ".");
  }
  if (is_complex(weights.dtype())) fail(Fault::dtype, "`", name, "` must be real.");
  if (any_true(lt(weights, 0))) fail(Fault::value, "`", name, "` cannot be negative.");
  return cast(weights, real_dtype(rows.dtype()));
}

// A row for each variable, in the compute dtype.
Tensor variables(const Tensor& input) {
  if (input.rank() > 2)
    fail(Fault::shape, "needs a vector, or a matrix with a row for each variable, not the shape ", input.shape(), ".");
  return cast(input.rank() == 2 ? input : reshape(input, {1, input.numel()}),
              compute_dtype(floating_dtype(input.dtype())));
}

Tensor covariance(const Tensor& x, int64_t correction, const std::optional<Indices>& fweights,
                  const std::optional<Operand>& aweights) {
  if (!fweights && !aweights) {
    const Tensor deviations = centred(x, {1});
    return matmul(deviations, mH(deviations)) / degrees_of_freedom(x.size(1), correction);
  }
  const Tensor one = Tensor::scalar(1, real_dtype(x.dtype()));
  const Tensor given = aweights ? checked_weights(*aweights, "aweights", x) : one;
  const Tensor importance = given / scale_for_squares(given, all_dims(given.rank()));
  const Tensor weights = importance * (fweights ? checked_weights(*fweights, "fweights", x) : one);
  const Tensor total = sum(weights);
  if (!any_true(total)) fail(Fault::value, "the weights add up to zero.");
  const Tensor rough = x - sum(x.alias() * weights.alias(), Dims{1}, true) / total.alias();
  const Tensor deviations = rough - sum(rough * weights, Dims{1}, true) / total;
  const Tensor lost = correction * sum(weights * importance) / total;
  const bool has_freedom = degrees_of_freedom(total.item().value(), lost.item().value()) > 0;
  return matmul(deviations * weights, mH(deviations)) / (has_freedom ? total - lost : zeros_like(total));
}

// One variable gives a 0-d result.
Tensor like_input(const Tensor& matrix, const Tensor& input) {
  return cast(matrix.numel() == 1 ? reshape(matrix, {}) : matrix, floating_dtype(input.dtype()));
}

Tensor cov(const Tensor& input, int64_t correction, const std::optional<Indices>& fweights,
           const std::optional<Operand>& aweights) {
  const bool quad = aweights && has_quad_precision(result_type({input, *aweights}));
  const Tensor x = quad ? cast(input, of_kind(DType::float128, input.dtype())) : input;
  const Tensor rows = variables(x);
  const Tensor scale = scale_for_squares(rows, {1});
  const Tensor scaled = covariance(rows / scale, correction, fweights, aweights);
  // A large scale and a small one must meet before they meet the entry. Two large ones would overflow by themselves.
  const Tensor joint = scale * mT(scale);
  const Tensor in_range = isfinite(joint) & gt(joint, 0);
  return like_input(scaled * where(in_range, joint, scale) * where(in_range, 1, mT(scale)), x);
}

Tensor corrcoef(const Tensor& input) {
  const Tensor rows = variables(input);
  const Tensor c = covariance(rows / scale_for_squares(rows, {1}), 1, {}, {});
  const Tensor deviations = sqrt(real(diagonal(c, 0, 0, 1)));
  const Tensor ratios = c / unsqueeze(deviations, 1) / deviations;
  // Only rounding takes a ratio past 1, so the clamp has no part in the gradient.
  const Tensor clamped = is_complex(c.dtype()) ? paired(clamp(ratios.as_parts(), -1, 1)) : clamp(ratios.alias(), -1, 1);
  return like_input(Record("ClampBackward1", clamped.alias()).passes_to(ratios), input);
}

Tensor tally(const Tensor& bins, int64_t count, const Operand& weights, DType dtype) {
  Tensor totals = zeros({count}, dtype);
  put(totals, along(bins, 0), weights, true);
  return totals;
}

Tensor bincount(const Indices& input, const std::optional<Operand>& weights, int64_t minlength) {
  if (input.rank() != 1) fail(Fault::shape, "needs a vector, not the shape ", input.shape(), ".");
  if (minlength < 0 || any_true(lt(input, 0)))
    fail(Fault::value, "cannot count negative numbers, or have a negative `minlength`.");
  if (weights && weights->shape() != input.shape())
    fail(Fault::shape, "`weights` has shape ", weights->shape(), ", and the input has ", input.shape(), ".");
  const int64_t count = std::max(
      minlength, input.numel() == 0 ? 0 : std::min(amax(input, {}, false).item().to<int64_t>(), INT64_MAX - 1) + 1);
  if (!weights) return tally(clone(input), count, 1, DType::int64);
  const DType dtype = promote_types(weights->dtype(), DType::float64);
  return cast(tally(clone(input), count, *weights, dtype), weights->dtype() == DType::float32 ? DType::float32 : dtype);
}

Tensor histc(const Tensor& input, int64_t bins, const Scalar& min, const Scalar& max) {
  require_floating(input.dtype());
  if (bins < 1) fail(Fault::argument, "`bins` must be positive, not ", bins, ".");
  const Tensor x = flattened(input.alias());
  Quad low = min.value();
  Quad high = max.value();
  if (low == high && x.numel() > 0) {
    low = -amax(-x, {}, false).item().value();
    high = amax(x, {}, false).item().value();
  }
  if (low == high) {
    low -= 1;
    high += 1;
  }
  if (!(low < high) || !(high - low).is_finite())
    fail(Fault::value, "the range from ", Scalar(low), " to ", Scalar(high), " is not finite and increasing.");

  // A range that double cannot span, or cannot tell from zero, would give places of NaN.
  const bool ordinary =
      std::isnormal(static_cast<double>(high - low)) && std::isfinite(static_cast<double>((high - low) * bins));
  const DType precise = ordinary ? promote_types(x.dtype(), DType::float64) : DType::float128;
  const Tensor places = floor((cast(x, precise) - low) * bins / (high - low));
  // What lies outside goes to one more bin.
  const Tensor inside = ge(x, low) & le(x, high) & isfinite(x);
  const Tensor counts = tally(cast(where(inside, clamp(places, 0, bins - 1), bins), DType::int64),
                              element_count({bins}) + 1, 1, DType::int64);
  return cast(slice(counts, 0, 0, bins), input.dtype());
}

const Family kStatistics{
    {"var(input, dim = none, unbiased = none, keepdim = false, correction = none)", variance<false>, kComplex},
    {"std(input, dim = none, unbiased = none, keepdim = false, correction = none)", variance<true>, kComplex},
    {"cov(input, correction = 1, fweights = none, aweights = none)", cov, kComplex},
    {"corrcoef(input)", corrcoef, kComplex},
    {"bincount(input, weights = none, minlength = 0)", bincount, kSizedByValues},
    {"histc(input, bins = 100, min = 0.0, max = 0.0)", histc},
};

}  // namespace

// A second pass takes out the rounding error of the mean, which matters where the spread is small.
Tensor centred(const Tensor& input, const Dims& dims) {
  const Tensor rough = input - mean(input.alias(), dims, true);
  return rough - mean(rough, dims, true);
}

}  // namespace qt::ops
