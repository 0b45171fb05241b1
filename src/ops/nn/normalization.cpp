// Normalization. The statistics of 16-bit floats are float32, and the parameters may be too.
#include "cpu/map/search.h"
#include "cpu/reduce/long_product.h"
#include "ops/nn/nn.h"

namespace qt::ops {
namespace {

struct Standardized {
  Tensor values;
  Tensor mean;  // These two keep the dims, and have no history.
  Tensor variance;
};

// The scale is a second result, so that the gradient has a gradient of its own.
Standardized standardize(const Tensor& input, const Dims& dims, const Scalar& eps) {
  const Tensor x = input.alias();
  const Tensor centre = mean(x, dims, true);
  const Tensor deviations = x - centre;
  Tensor variance = mean(deviations * deviations, dims, true);
  const Tensor padded = variance + eps;
  const Tensor scale = rsqrt(padded);
  Tensors results{deviations * scale, scale};
  // One pass loses digits where the mean dwarfs the spread, or the squares leave the range.
  if (cpu::any_floating(padded, [](auto v) { return !cpu::is_normal(v); }) ||
      cpu::any_floating(centre * scale, [](auto ratio) { return math::abs(ratio) > 16; })) {
    const Tensor unit = scale_for_squares(x, dims);
    const Tensor shrunk = centred(x / unit, dims);
    const Tensor squares = mean(shrunk * shrunk, dims, true);
    const Tensor spread = hypot(sqrt(squares), math::sqrt(eps.value()) / unit);
    variance = squares * unit * unit;
    results = {shrunk / spread, 1 / spread / unit};
  }
  autograd::record_jointly("NativeBatchNormBackward0", results, {input}, results,
                           [dims](const Tensors& grads, const Tensors& saved, const std::vector<bool>&) {
                             const Tensor grad = grads[0].defined() ? grads[0] : zeros_like(saved[0]);
                             Tensor along = mean(grad * saved[0], dims, true);
                             if (grads[1].defined()) along = along + grads[1] * saved[1] / reduced_count(grad, dims);
                             return Tensors{(grad - mean(grad, dims, true) - saved[0] * along) * saved[1]};
                           });
  return {results[0], centre, variance};
}

// The input's dtype, or float128 if any operand has it.
DType norm_dtype(const Operand& input, std::initializer_list<MaybeOperand> others) {
  require_floating(input.dtype());
  const auto computing = [](In x) { return x.is_literal() ? x : Tensor::uninitialized({0}, compute_dtype(x.dtype())); };
  Tensors operands{computing(input)};
  for (const MaybeOperand& other : others) {
    if (other) operands.push_back(computing(*other));
  }
  const DType dtype = shared_dtype(operands);
  return dtype == DType::float128 || input.is_literal() ? dtype : input.dtype();
}

Tensor batch_norm(const Operand& input, const MaybeOperand& running_mean, const MaybeOperand& running_var,
                  const MaybeOperand& weight, const MaybeOperand& bias, bool training, const Scalar& momentum,
                  const Scalar& eps) {
  require_dims(input, 2);
  const DType dtype = norm_dtype(input, {running_mean, running_var, weight, bias});
  if (running_mean.has_value() != running_var.has_value() || (!training && !running_mean))
    fail(Fault::argument, "needs both `running_mean` and `running_var`, or in training, neither.");
  const auto channel_values = [&](In values, std::string_view name) {
    return per_channel(computed(values, dtype), input.size(1), input.rank() - 2, name);
  };
  const Tensor old_mean = running_mean ? channel_values(*running_mean, "running_mean") : Tensor();
  const Tensor old_variance = running_var ? channel_values(*running_var, "running_var") : Tensor();
  const Tensor factor = weight ? channel_values(*weight, "weight") : Tensor();
  const Tensor offset = bias ? channel_values(*bias, "bias") : Tensor();

  Tensor y;
  if (training) {
    Dims dims = all_dims(input.rank());
    dims.erase(dims.begin() + 1);
    const int64_t count = reduced_count(input, dims);
    if (count == 1)
      fail(Fault::shape, "training needs more than one value for each channel, not the shape ", input.shape(), ".");
    if (running_mean && (running_mean->is_literal() || running_var->is_literal()))
      fail(Fault::argument, "the running statistics must be tensors, to be updated in place.");
    const Standardized batch = standardize(computed(input, dtype), dims, eps);
    const auto update = [&](In running, In old, In fresh) {
      assign(running.alias(), reshape(lerp(old.alias(), reshape(fresh, old.shape()), momentum), running.shape()));
    };
    if (running_mean && count > 0) {
      update(*running_mean, old_mean, batch.mean);
      update(*running_var, old_variance, batch.variance * (Quad(count) / (count - 1)));
    }
    y = weight ? batch.values * factor : batch.values;
  } else {
    const Tensor scale = rsqrt(old_variance + eps);
    y = (computed(input, dtype) - old_mean) * (weight ? scale * factor : scale);
  }
  return named("NativeBatchNormBackward0", cast(bias ? y + offset : y, dtype));
}

Tensor layer_norm(const Operand& input, const Shape& shape, const MaybeOperand& weight, const MaybeOperand& bias,
                  const Scalar& eps) {
  const int64_t first = input.rank() - length(shape);
  if (shape.empty() || first < 0 || !std::equal(shape.begin(), shape.end(), input.shape().begin() + first))
    fail(Fault::shape, "the input's shape ", input.shape(), " must end in `normalized_shape`, ", shape, ".");
  for (const MaybeOperand& parameter : {weight, bias}) {
    if (parameter && parameter->shape() != shape)
      fail(Fault::shape, "`weight` and `bias` must have shape ", shape, ", not ", parameter->shape(), ".");
  }
  const DType dtype = norm_dtype(input, {weight, bias});
  const Dims dims = all_dims(input.rank());
  Tensor y = standardize(computed(input, dtype), {dims.begin() + first, dims.end()}, eps).values;
  if (weight) y = y * computed(*weight, dtype);
  return named("NativeLayerNormBackward0", cast(bias ? y + computed(*bias, dtype) : y, dtype));
}

Tensor normalize(const Tensor& input, const Scalar& p, const Dims& dim, const Scalar& eps) {
  const Tensor x = widened(input);
  require_floating(x.dtype());
  const Dims dims = reduced_dims(x, dim);
  // A norm may overflow where the elements do not. That of order 0 counts them, so it does not scale.
  const Tensor unit = p.value() == 0 ? Tensor::scalar(1, x.dtype()) : scale_for_squares(x, dims);
  const Tensor scaled = x / unit;
  return cast(scaled / clamp(vector_norm(scaled, p.value(), dims, true), eps / unit, {}), input.dtype());
}

const Family kNormalization{
    {"nn.functional.batch_norm(input, running_mean, running_var, weight = none, bias = none, training = false, "
     "momentum = 0.1, eps = 1e-5)",
     batch_norm},
    {"nn.functional.layer_norm(input, normalized_shape, weight = none, bias = none, eps = 1e-5)", layer_norm},
    {"nn.functional.normalize(input, p = 2.0, dim = 1, eps = 1e-12)", normalize},
};

}  // namespace
}  // namespace qt::ops
