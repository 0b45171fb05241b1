// Dense layers, embeddings and dropout.
#include "cpu/map/copy.h"
#include "cpu/map/map.h"
#include "cpu/map/sampling.h"
#include "ops/linalg/products.h"
#include "ops/nn/nn.h"

namespace qt::ops {
namespace {

// input * kept * scale in one pass. It is its own gradient.
Tensor scaled_if(const Tensor& input, const Tensor& kept, Quad scale) {
  const Tensor result = visit_floating(input.dtype(), [&](auto zero) {
    using T = decltype(zero);
    return cpu::map_as<T>(
        input.dtype(), [factor = static_cast<T>(scale)](T x, T flag) { return x * flag * factor; }, input, kept);
  });
  return Record("MulBackward0", result)
      .wrt(
          input, [scale](In grad, In mask) { return scaled_if(grad, mask, scale); }, kept);
}

}  // namespace

Tensor linear(const Operand& input, const Operand& weight, const MaybeOperand& bias) {
  if (input.rank() == 0 || weight.rank() == 0 || weight.rank() > 2 || input.size(-1) != weight.size(-1)) {
    fail(Fault::shape, "an input of shape ", input.shape(), " does not fit a weight of shape ", weight.shape(),
         ": their last sizes must be the same.");
  }
  const DType dtype = bias ? shared_dtype({input, weight, *bias}) : shared_dtype({input, weight});
  require_inexact(dtype);
  const Tensor w = computed(weight, dtype);
  const Tensor x = computed(input, dtype);
  const Tensor right = weight.rank() == 2 ? mT(w) : w;
  if (!bias) return cast(matmul(x, right), dtype);
  const Shape rows(x.shape().begin(), x.shape().end() - 1);
  const Shape shape = weight.rank() == 2 ? concatenated(rows, {w.size(0)}) : rows;
  if (!broadcasts_to(bias->shape(), shape))
    fail(Fault::shape, "a bias of shape ", bias->shape(), " does not fit an output of shape ", shape, ".");
  const Tensor start = computed(*bias, dtype);
  if (dtype != DType::float128 && !context().device.is_cpu())
    return named("AddmmBackward0", cast(matmul(x, right) + start, dtype));
  // The bias is added within the product. In float128, it is one more term of each exact sum.
  const Shape flat{element_count(rows), weight.rank() == 2 ? w.size(0) : 1};
  const Tensor sums = product_sum(
      start.rank() == 1 && weight.rank() == 2 ? start : reshape(broadcast_to(start, shape), flat),
      x.rank() == 2 ? x : reshape(x, {flat[0], x.size(-1)}), weight.rank() == 2 ? right : unsqueeze(w, 1), 1, 1);
  if (shape == flat) return named("AddmmBackward0", cast(sums, dtype));
  // Nothing else holds the sums, so the result takes their memory, and is no view.
  const Tensor result = Record("AddmmBackward0", reshape(sums.alias(), shape).alias()).wrt(sums, [flat](In grad) {
    return reshape(grad, flat);
  });
  return named("AddmmBackward0", cast(result, dtype));
}

// The mask comes from float32 draws in any dtype, so that one seed drops the same elements in all of them.
Tensor dropout(const Tensor& input, const Scalar& p, bool training, bool inplace) {
  if (!(p.value() >= 0 && p.value() <= 1))
    fail(Fault::argument, "the chance of dropping must be from 0 to 1, not ", p, ".");
  if (!training || p.value() == 0) return input;
  require_floating(input.dtype());
  const Tensor kept = cpu::draws_at_least(input.shape(), p.to<float>(), default_generator());
  const Quad scale = p.value() == 1 ? 0 : 1 / (1 - p.value());
  return maybe_in_place(input, inplace, [&](In x) { return scaled_if(x, kept, scale); });
}

namespace {

Tensor embedding(const Indices& input, const Tensor& weight, std::optional<int64_t> padding_idx,
                 const std::optional<Scalar>& max_norm, const Scalar& norm_type, bool scale_grad_by_freq, bool sparse) {
  if (weight.rank() != 2) fail(Fault::shape, "`weight` must be a matrix, not of shape ", weight.shape(), ".");
  if (sparse) fail(Fault::unsupported, "sparse gradients are not available.");
  const int64_t count = weight.size(0);
  const Tensor positions = flattened(checked_positions(input, 0, count, false));
  const Selection rows = slabs(weight.shape(), positions, 0);
  if (max_norm) {
    const Tensor used = widened(pick(weight.alias(), rows));
    const Tensor norms = vector_norm(used, norm_type.value(), {1}, true);
    const Tensor excess = gt(norms, *max_norm);
    if (any_true(excess)) put(weight.alias(), rows, where(excess, used * *max_norm / (norms + 1e-7), used), false);
  }
  Tensor found = pick(weight, rows);
  if (padding_idx || scale_grad_by_freq) {
    const Tensor uses = cpu::full({count}, scale_grad_by_freq ? 0 : 1, DType::float32);
    const Selection each = along(positions, 0);
    if (scale_grad_by_freq) put(uses, each, 1, true);
    if (padding_idx)
      put(uses, along(flattened(checked_positions(Operand(*padding_idx), 0, count)), 0), Quad::infinity(), false);
    found =
        Record("EmbeddingBackward0", found.alias()).wrt(found, [divisors = unsqueeze(pick(uses, each), 1)](In grad) {
          return cast(grad / divisors, grad.dtype());
        });
  }
  return named("EmbeddingBackward0", reshape(found, concatenated(input.shape(), {weight.size(1)})));
}

Tensor one_hot(const Indices& labels, int64_t classes) {
  if (classes == -1 && labels.numel() == 0) fail(Fault::argument, "with no labels, `num_classes` must be given.");
  if (classes == -1) classes = (amax(labels, {}, false) + 1).item().to<int64_t>();
  return cast(eq(unsqueeze(checked_positions(labels, labels.rank(), classes, false), -1), counting(classes)),
              DType::int64);
}

Traits one_hot_traits(const Arguments& arguments) {
  return only_if(Argument(arguments, 1).as<int64_t>() == -1, kSizedByValues);
}

const Family kLayers{
    {"nn.functional.linear(input, weight, bias = none)", linear, kAutocastNarrow | kComplex},
    {"nn.functional.dropout(input, p = 0.5, training = true, inplace = false)", dropout, kRandom | kPerElement},
    {"nn.functional.embedding(input, weight, padding_idx = none, max_norm = none, norm_type = 2.0, scale_grad_by_freq "
     "= false, sparse = false)",
     embedding},
    {"nn.functional.one_hot(tensor, num_classes = -1)", one_hot, 0, one_hot_traits},
};

}  // namespace
}  // namespace qt::ops
