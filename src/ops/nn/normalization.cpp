// Normalization. The statistics of 16-bit floats are float32, and the parameters may be too.
#include "cpu/nn/normalization.h"

#include "cpu/map/search.h"
#include "cpu/reduce/long_product.h"
#include "ops/nn/nn.h"

namespace qt::ops {
namespace {

struct Standardized {
  Tensor values;
  Tensor scale;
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
  return {results[0], results[1], centre, variance};
}

using cpu::Normalization, cpu::Normalized;

// Shorter runs of one channel are quicker to work across than along, as ordinary ops do.
constexpr int64_t kShortestRun = 8;

// A normalization in ordinary ops, which serve any dtype, range and order of derivative.
class Composed {
 public:
  Composed(const Normalization& how, const Tensor& input, const Scalar& eps)
      : how_(how), shape_(input.shape()), standardized_(standardize(split(input), dims_, eps)) {}

  Normalized result(const Tensor& weight, const Tensor& bias) const {
    // The gradient keeps the standardized values, and the caller may change the result in place.
    const bool is_bare = !weight.defined() && !bias.defined() && autograd::is_recorded({standardized_.values});
    const Tensor y = is_bare ? clone(standardized_.values) : weighted(standardized_.values, weight);
    const Shape sets{how_.samples, how_.groups};
    return {reshape(bias.defined() ? y + reshape(bias, parameter_shape()) : y, shape_),
            reshape(standardized_.mean, sets),
            reshape(standardized_.variance, sets),
            {}};
  }

  std::array<Tensor, 3> gradients(const Tensor& weight, const Tensor& given) const {
    const Tensor grad = split(given);
    const Tensor& z = standardized_.values;
    const Tensor g = weighted(grad, weight);
    return {reshape((g - mean(g, dims_, true) - z * mean(g * z, dims_, true)) * standardized_.scale, shape_),
            sum_to(grad * z, parameter_shape()), sum_to(grad, parameter_shape())};
  }

 private:
  Tensor split(In x) const { return reshape(x, {how_.runs, how_.samples, how_.groups, how_.channels, how_.length}); }
  Shape parameter_shape() const {
    return how_.weighs_elements ? Shape{how_.length} : Shape{how_.groups, how_.channels, 1};
  }
  Tensor weighted(In x, In weight) const { return weight.defined() ? x * reshape(weight, parameter_shape()) : x; }

  Normalization how_;
  Shape shape_;
  Dims dims_{0, 3, 4};
  Standardized standardized_;
};

// The operands have the dtype that they compute in. The weight and bias may be undefined.
Normalized normalized(const Normalization& how, const Tensor& input, const Tensor& weight, const Tensor& bias,
                      const Scalar& eps) {
  std::optional<Normalized> fused;
  if (input.dtype() != DType::float128 && input.numel() > 0 && (how.length >= kShortestRun || how.weighs_elements))
    fused = cpu::normalized(how, input, weight, bias, eps.to<double>());
  if (!fused) return Composed(how, input, eps).result(weight, bias);
  Tensors inputs{input};
  Tensors saved{input, fused->standardizers};
  if (weight.defined()) inputs.push_back(saved.emplace_back(weight));
  if (bias.defined()) inputs.push_back(bias);
  const auto backward = [how, eps, shape = inputs.back().shape()](const Tensors& grads, const Tensors& kept,
                                                                  const std::vector<bool>& wanted) {
    const Tensor factors = kept.size() > 2 ? kept[2] : Tensor();
    const std::array<Tensor, 3> all =
        context().records_gradients ? Composed(how, kept[0], eps).gradients(factors, grads[0])
                                    : cpu::normalization_gradients(how, kept[0], factors, kept[1], grads[0], wanted[0]);
    Tensors results{all[0]};
    if (factors.defined()) results.push_back(reshape(all[1], factors.shape()));
    if (results.size() < wanted.size()) results.push_back(reshape(all[2], shape));
    return results;
  };
  autograd::record_jointly("NativeBatchNormBackward0", {fused->values}, inputs, saved, backward);
  return *fused;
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

// A value for each channel of the input, or an undefined tensor.
Tensor channel_values(const MaybeOperand& values, const Tensor& input, DType dtype, std::string_view name) {
  return values ? per_channel(computed(*values, dtype), input.size(1), 0, name) : Tensor();
}

int64_t plane_size(const Tensor& input) { return element_count({input.shape().begin() + 2, input.shape().end()}); }

// The parameters broadcast along the channels.
Tensor rescaled(const Tensor& input, const Tensor& centre, const Tensor& scale, const Tensor& bias) {
  if (input.dtype() == DType::float128 || plane_size(input) < kShortestRun) return (input - centre) * scale + bias;
  return Record("NativeBatchNormBackward0", cpu::rescaled_channels(input, centre, scale, bias))
      .wrt(
          input, [](In grad, In factor) { return grad * factor; }, scale)
      .wrt(
          centre, [](In grad, In factor) { return -(grad * factor); }, scale)
      .wrt(
          scale, [](In grad, In x, In shift) { return grad * (x - shift); }, input, centre)
      .passes_to(bias);
}

// Batch normalization standardizes a channel of all the samples together, and instance normalization those of each.
template <bool Together>
Tensor channel_norm(const Operand& input, const MaybeOperand& running_mean, const MaybeOperand& running_var,
                    const MaybeOperand& weight, const MaybeOperand& bias, bool training, const Scalar& momentum,
                    const Scalar& eps) {
  require_dims(input, 2);
  const DType dtype = norm_dtype(input, {running_mean, running_var, weight, bias});
  if (running_mean.has_value() != running_var.has_value() || (!training && !running_mean))
    fail(Fault::argument, "needs both `running_mean` and `running_var`, or in training, neither.");
  const Tensor old_mean = channel_values(running_mean, input, dtype, "running_mean");
  const Tensor old_variance = channel_values(running_var, input, dtype, "running_var");
  const Tensor factor = channel_values(weight, input, dtype, "weight");
  const Tensor offset = channel_values(bias, input, dtype, "bias");
  const auto finished = [&](In y) { return named("NativeBatchNormBackward0", cast(y, dtype)); };
  if (!training) {
    const auto spread = [&](In values) { return per_channel(values, input.size(1), input.rank() - 2, "values"); };
    const Tensor scale = rsqrt(old_variance + eps);
    return finished(rescaled(computed(input, dtype), spread(clone(old_mean)), spread(weight ? scale * factor : scale),
                             spread(bias ? offset : zeros_like(scale))));
  }

  const Normalization how{
      Together ? input.size(0) : 1, Together ? 1 : input.size(0), input.size(1), 1, plane_size(input), false};
  const int64_t count = how.count();
  if (count == 1)
    fail(Fault::shape, "training needs more than one value for each channel, not the shape ", input.shape(), ".");
  if (running_mean && (running_mean->is_literal() || running_var->is_literal()))
    fail(Fault::argument, "the running statistics must be tensors, to be updated in place.");
  const Normalized batch = normalized(how, computed(input, dtype), factor, offset, eps);
  const auto update = [&](In running, In old, In fresh) {
    const Tensor typical = reshape(Together ? fresh : mean(fresh, Dims{0}), old.shape());
    assign(running.alias(), lerp(old.alias(), typical, momentum));
  };
  if (running_mean && input.numel() > 0) {
    update(*running_mean, old_mean, batch.mean);
    update(*running_var, old_variance, batch.variance * (Quad(count) / (count - 1)));
  }
  return finished(batch.values);
}

Tensor group_norm(const Operand& input, int64_t groups, const MaybeOperand& weight, const MaybeOperand& bias,
                  const Scalar& eps) {
  require_dims(input, 2);
  if (groups < 1 || groups > INT32_MAX || input.size(1) % groups != 0)
    fail(Fault::argument, "`num_groups` must divide the channels of the shape ", input.shape(), ", and is ", groups,
         ".");
  const DType dtype = norm_dtype(input, {weight, bias});
  const Tensor factor = channel_values(weight, input, dtype, "weight");
  const Tensor offset = channel_values(bias, input, dtype, "bias");
  const Normalization how{1, input.size(0), groups, input.size(1) / groups, plane_size(input), false};
  return named("NativeGroupNormBackward0",
               cast(normalized(how, computed(input, dtype), factor, offset, eps).values, dtype));
}

Tensor layer_norm(const Operand& input, const Shape& shape, const MaybeOperand& weight, const MaybeOperand& bias,
                  const Scalar& eps) {
  const int64_t first = first_normalized_dim(input, shape);
  for (const MaybeOperand& parameter : {weight, bias}) {
    if (parameter && parameter->shape() != shape)
      fail(Fault::shape, "`weight` and `bias` must have shape ", shape, ", not ", parameter->shape(), ".");
  }
  const DType dtype = norm_dtype(input, {weight, bias});
  const auto given = [&](const MaybeOperand& values) { return values ? computed(*values, dtype) : Tensor(); };
  const int64_t rows = element_count({input.shape().begin(), input.shape().begin() + first});
  const Normalization how{1, rows, 1, 1, element_count(shape), true};
  return named("NativeLayerNormBackward0",
               cast(normalized(how, computed(input, dtype), given(weight), given(bias), eps).values, dtype));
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
     channel_norm<true>},
    {"nn.functional.instance_norm(input, running_mean = none, running_var = none, weight = none, bias = none, "
     "use_input_stats = true, momentum = 0.1, eps = 1e-5)",
     channel_norm<false>},
    {"nn.functional.group_norm(input, num_groups, weight = none, bias = none, eps = 1e-5)", group_norm},
    {"group_norm(input, num_groups, weight = none, bias = none, eps = 1e-5)", SameAs{"nn.functional.group_norm"},
     kFunction},
    {"nn.functional.layer_norm(input, normalized_shape, weight = none, bias = none, eps = 1e-5)", layer_norm},
    {"nn.functional.normalize(input, p = 2.0, dim = 1, eps = 1e-12)", normalize},
};

}  // namespace
}  // namespace qt::ops
