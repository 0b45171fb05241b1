// Losses. They are at least float32, since a sum over a batch, or its scaled copy, would overflow float16.
#include "cpu/map/search.h"
#include "number/math.h"
#include "ops/elementwise/curves.h"
#include "ops/nn/nn.h"

namespace qt::ops {
namespace {

using Flag = std::optional<bool>;
enum class Reduction { none, mean, sum, batch_mean };

// `size_average` and `reduce` are PyTorch's older way to say it.
Reduction reduction_of(Flag size_average, Flag reduce, const Argument& given, bool has_batch_mean = false) {
  if (size_average || reduce)
    return !reduce.value_or(true) ? Reduction::none : size_average.value_or(true) ? Reduction::mean : Reduction::sum;
  const auto name = given.as<std::string>();
  if (name == "batchmean" && has_batch_mean) return Reduction::batch_mean;
  if (name != "none" && name != "mean" && name != "sum")
    given.reject(has_batch_mean ? R"("mean", "batchmean", "sum" or "none")" : R"("mean", "sum" or "none")");
  return name == "none" ? Reduction::none : name == "mean" ? Reduction::mean : Reduction::sum;
}

Tensor reduced(std::string_view name, const Tensor& losses, Reduction reduction) {
  if (reduction == Reduction::batch_mean) return sum(losses) / (losses.rank() == 0 ? 1 : losses.size(0));
  return named(name, reduction == Reduction::none ? losses : reduction == Reduction::mean ? mean(losses) : sum(losses));
}

struct Pair {
  Tensor input;
  Tensor target;
};

Pair paired(const Operand& input, const Operand& target, bool may_broadcast) {
  const DType dtype = result_type({input, target});
  require_floating(dtype);
  if (input.shape() != target.shape() && (input.numel() != 1 || target.numel() != 1)) {
    const std::string shapes = text("the input has shape ", input.shape(), ", and the target ", target.shape(), ".");
    if (!may_broadcast) fail(Fault::shape, shapes, " They must be the same.");
    warn("broadcast", shapes + " They are broadcast, which is seldom what is meant.");
  }
  return {computed(input, dtype), computed(target, dtype)};
}

Tensor weighted(const Tensor& losses, const MaybeOperand& weight) {
  if (weight && !broadcasts_to(weight->shape(), losses.shape()))
    fail(Fault::shape, "a weight of shape ", weight->shape(), " does not fit losses of shape ", losses.shape(), ".");
  return weight ? weighted_term(*weight, losses) : losses;
}

// Here a mean is over the weights.
template <bool Squared>
Tensor distance_loss(const Operand& input, const Operand& target, Flag size_average, Flag reduce, const Argument& given,
                     const MaybeOperand& weight) {
  const Reduction reduction = reduction_of(size_average, reduce, given);
  const Pair pair = paired(input, target, true);
  const Tensor gap = pair.input - pair.target;
  const Tensor losses = weighted(Squared ? pow(gap, 2) : abs(gap), weight);
  if (weight && reduction == Reduction::mean)
    return sum(losses) / sum(broadcast_to(cast(*weight, losses.dtype()), losses.shape()));
  return reduced(Squared ? "MseLossBackward0" : "MeanBackward0", losses, reduction);
}

Tensor smooth_l1_loss(const Operand& input, const Operand& target, Flag size_average, Flag reduce,
                      const Argument& reduction, const Scalar& beta) {
  if (!(beta.value() >= 0)) fail(Fault::argument, "`beta` must be zero or more, not ", beta, ".");
  const Pair pair = paired(input, target, true);
  const Tensor gap = pair.input - pair.target;
  const Tensor near = lt(abs(gap), beta);
  const Tensor losses =
      beta.value() == 0 ? abs(gap)
                        : where(near, pow(where(near, gap, 0), 2) / (beta.value() * 2), abs(gap) - beta.value() / 2);
  return reduced("SmoothL1LossBackward0", losses, reduction_of(size_average, reduce, reduction));
}

Tensor huber_loss(const Operand& input, const Operand& target, const Argument& reduction, const Scalar& delta,
                  const MaybeOperand& weight) {
  if (!(delta.value() > 0)) fail(Fault::argument, "`delta` must be positive, not ", delta, ".");
  const Pair pair = paired(input, target, true);
  const Tensor gap = pair.input - pair.target;
  const Tensor slope = clamp(gap, Operand(-delta.value()), Operand(delta));
  return reduced("HuberLossBackward0", weighted(slope * (gap - slope / 2), weight), reduction_of({}, {}, reduction));
}

// A count and its rate, or a value and its mean, broadcast with no warning.
Pair broadcast_pair(const Operand& input, const Operand& target, DType dtype) {
  require_floating(dtype);
  const Shape shape = broadcast_shapes(input.shape(), target.shape());
  return {broadcast_to(computed(input, dtype), shape), broadcast_to(computed(target, dtype), shape)};
}

// rate - count * log(rate), where an infinite rate outgrows its logarithm.
Tensor poisson_terms(const Tensor& rate, const Operand& count, const Tensor& log_rate) {
  return rate - weighted_term(count, where(isinf(rate), 0, log_rate));
}

Tensor poisson_nll_loss(const Operand& input, const Operand& target, bool log_input, bool full, Flag size_average,
                        const Scalar& eps, Flag reduce, const Argument& reduction) {
  const auto [x, t] = broadcast_pair(input, target, result_type({input, target}));
  // With a count of 0 the logarithm is not used, and its slope may be infinite.
  const Tensor log_rate = log_input ? x : log(where(eq(t, 0) & eq(x + eps, 0), 1, x + eps));
  const Tensor is_large = full ? gt(t, 1) : Tensor::scalar(false, DType::boolean);
  const Tensor plain = where(is_large, 0, x);
  Tensor losses = poisson_terms(log_input ? exp(plain) : plain, t, log_rate);
  if (full) {
    // Stirling's terms nearly cancel the others, so they are joined around the logarithm of rate / count.
    const Tensor count = where(is_large, t, 1);
    const Tensor log_count = log(count);
    const Tensor lead = where(is_large, log_rate - log_count, 0);
    const Tensor joined = count * poisson_terms(expm1(lead), 1, lead) + (log_count + math::log(2 * math::kPi)) / 2;
    losses = where(is_large, log_input ? joined : joined - eps, losses);
  }
  return reduced("MeanBackward0", losses, reduction_of(size_average, reduce, reduction));
}

// As in PyTorch, a variance under `eps` has the gradient of one at `eps`.
Tensor gaussian_nll_loss(const Operand& input, const Operand& target, const Operand& var, bool full, const Scalar& eps,
                         const Argument& reduction) {
  const DType dtype = result_type({input, target, var});
  const auto [x, t] = broadcast_pair(input, target, dtype);
  Tensor given = computed(var, dtype);
  if (var.rank() > 0 && var.rank() + 1 == input.rank()) given = unsqueeze(given, -1);
  if ((given.rank() != input.rank() && var.numel() != 1) || !broadcasts_to(given.shape(), x.shape()))
    fail(Fault::shape, "`var` of shape ", var.shape(), " does not fit an input of shape ", input.shape(), ".");
  if (any_true(lt(given, 0))) fail(Fault::value, "`var` cannot be negative.");
  const Tensor variance = Record("CloneBackward0", clamp(given.alias(), Operand(eps), {})).passes_to(given);
  const Tensor gap = x - t;
  const Tensor losses = log(variance) / 2 + product_over(gap, gap / 2, variance);
  return reduced("MeanBackward0", full ? losses + math::log(2 * math::kPi) / 2 : losses,
                 reduction_of({}, {}, reduction));
}

// As in PyTorch, a logarithm stops here.
constexpr int kLeastLogarithm = -100;

Tensor floored(const Tensor& logarithm) { return clamp(logarithm, Operand(kLeastLogarithm), {}); }

Tensor chance_losses(const Tensor& p, const Tensor& t) {
  const Operand least(kLeastLogarithm);
  if (has_curve_loops(p.dtype())) return curve_values(cpu::Curve::chance_loss, {p, t, least});
  return (t - 1) * floored(log1p(-p)) - t * floored(log(p));
}

// As in PyTorch, it is finite at 0 and 1.
Tensor chance_loss_gradient(const Tensor& grad, const Tensor& p, const Tensor& t) {
  if (has_curve_loops(p.dtype()) && !autograd::is_recorded({grad, p, t}))
    return curve_gradient_values(cpu::Curve::chance_loss, {grad, p, t});
  const Tensor spread = p * (1 - p);
  return grad * (p - t) /
         where(eq(spread, 0), 1e-12, clamp(spread, Operand(float_format(p.dtype()).smallest_normal()), {}));
}

Tensor binary_cross_entropy(const Operand& input, const Operand& target, const MaybeOperand& weight, Flag size_average,
                            Flag reduce, const Argument& reduction) {
  const Pair pair = paired(input, target, false);
  for (const Tensor& chances : {pair.input, pair.target}) {
    if (cpu::any_floating(chances, [](auto p) { return static_cast<int>(p < 0) | static_cast<int>(p > 1); }))
      fail(Fault::value,
           "the input and the target must be from 0 to 1. For logits, use binary_cross_entropy_with_logits().");
  }
  const Tensor losses =
      Record("BinaryCrossEntropyBackward0", chance_losses(pair.input.alias(), pair.target.alias()))
          .wrt(pair.input, chance_loss_gradient, pair.input, pair.target)
          .wrt(
              pair.target, [](In grad, In x) { return grad * (floored(log1p(-x)) - floored(log(x))); }, pair.input);
  return reduced("BinaryCrossEntropyBackward0", weighted(losses, weight),
                 reduction_of(size_average, reduce, reduction));
}

// grad * (sigmoid(x) - t).
Tensor logit_loss_gradient(const Tensor& grad, const Tensor& x, const Tensor& t) {
  return Record("CurveBackwardBackward0", curve_gradient_values(cpu::Curve::logit_loss, {grad, x, t}))
      .wrt(grad, logit_loss_gradient, x, t)
      .wrt(
          x, [](In outer, In grad, In x) { return sigmoid_gradient(outer * grad, x); }, grad, x)
      .wrt(
          t, [](In outer, In grad) { return -(outer * grad); }, grad);
}

Tensor logit_losses(const Tensor& x, const Tensor& t, const MaybeOperand& pos_weight) {
  if (pos_weight || !has_curve_loops(x.dtype()))
    return weighted(weighted_term(t, log1p_exp(-x)), pos_weight) + weighted_term(1 - t, log1p_exp(x));
  return Record("BinaryCrossEntropyWithLogitsBackward0", curve_values(cpu::Curve::logit_loss, {x, t}))
      .wrt(x, logit_loss_gradient, x, t)
      .wrt(
          t, [](In grad, In x) { return -weighted_term(grad, x); }, x);
}

Tensor binary_cross_entropy_with_logits(const Operand& input, const Operand& target, const MaybeOperand& weight,
                                        Flag size_average, Flag reduce, const Argument& reduction,
                                        const MaybeOperand& pos_weight) {
  const auto [x, t] = paired(input, target, false);
  return reduced("BinaryCrossEntropyWithLogitsBackward0", weighted(logit_losses(x, t, pos_weight), weight),
                 reduction_of(size_average, reduce, reduction));
}

Tensor kl_div(const Operand& input, const Operand& target, Flag size_average, Flag reduce, const Argument& reduction,
              bool log_target) {
  const auto [x, t] = paired(input, target, true);
  const Tensor impossible = log_target ? eq(t, Quad::infinity(true)) : eq(t, 0);
  const Tensor log_ratio = where(impossible, 0, (log_target ? t : log(where(impossible, 1, t))) - x);
  return reduced("MeanBackward0", (log_target ? exp(t) : t) * log_ratio,
                 reduction_of(size_average, reduce, reduction, true));
}

int64_t class_dim(const Tensor& input) {
  require_floating(input.dtype());
  require_dims(input, 1);
  return input.rank() == 1 ? 0 : 1;
}

// Each class's term, times its weight.
Tensor weighted_classes(const Tensor& terms, const MaybeOperand& weight) {
  const int64_t dim = class_dim(terms);
  return weight ? weighted_term(per_channel(*weight, terms.size(dim), terms.rank() - dim - 1, "weight"), terms) : terms;
}

Tensor label_loss(const Tensor& log_chances, const Tensor& labels, const MaybeOperand& weight, int64_t ignore_index,
                  Reduction reduction, Quad smoothing) {
  const int64_t dim = class_dim(log_chances);
  const int64_t classes = log_chances.size(dim);
  Shape shape = log_chances.shape();
  shape.erase(shape.begin() + dim);
  if (labels.shape() != shape && (labels.numel() != 1 || element_count(shape) != 1))
    fail(Fault::shape, "an input of shape ", log_chances.shape(), " needs labels of shape ", shape, ", not ",
         labels.shape(), ".");
  const Tensor column = unsqueeze(reshape(labels, shape), dim);
  const Tensor counts = ne(column, ignore_index);
  const Tensor positions = where(counts, column, 0);
  const Tensor wrong = lt(positions, 0) | ge(positions, classes);
  if (any_true(wrong)) {
    const Tensor label = select(flattened(positions), 0, cpu::nonzero(flattened(wrong)).at(0).to<int64_t>());
    fail(Fault::index, "the label ", label.item(), " is out of range for ", classes, " classes. Labels count from 0.");
  }
  const Tensor terms = weighted_classes(log_chances, weight);
  Tensor chosen = pick(terms, along(positions, dim));
  if (smoothing != 0)
    chosen = weighted_term(1 - smoothing, chosen) + sum(terms, Dims{dim}, true) * (smoothing / classes);
  const Tensor losses = where(counts, -chosen, 0);
  if (reduction != Reduction::mean) return reduced("NllLossBackward0", reshape(losses, shape), reduction);
  const Tensor total =
      weight ? sum(where(counts, pick(cast(flattened(*weight), losses.dtype()), {positions.shape(), {{positions}}}), 0))
             : sum(counts);
  return named("NllLossBackward0", sum(losses) / total);
}

Tensor nll_loss(const Tensor& input, const Indices& target, const MaybeOperand& weight, Flag size_average,
                int64_t ignore_index, Flag reduce, const Argument& reduction) {
  return label_loss(widened(input), target, weight, ignore_index, reduction_of(size_average, reduce, reduction), 0);
}

// The target holds labels, or else a chance for each class.
Tensor cross_entropy(const Tensor& input, const Argument& target, const MaybeOperand& weight, Flag size_average,
                     int64_t ignore_index, Flag reduce, const Argument& given, const Scalar& label_smoothing) {
  const Reduction reduction = reduction_of(size_average, reduce, given);
  const Quad smoothing = label_smoothing.value();
  if (!(smoothing >= 0 && smoothing <= 1))
    fail(Fault::argument, "`label_smoothing` must be from 0 to 1, not ", label_smoothing, ".");
  const int64_t dim = class_dim(input);
  const auto chances = target.as<Operand>();
  if (chances.shape() != input.shape() || !is_floating(chances.dtype())) {
    return label_loss(log_softmax(widened(input), dim), target.as<Indices>(), weight, ignore_index, reduction,
                      smoothing);
  }
  if (ignore_index >= 0) fail(Fault::argument, "`ignore_index` needs labels, and the target holds chances.");
  const auto [x, t] = paired(input, chances, false);
  const Tensor smoothed = smoothing == 0 ? t : t * (1 - smoothing) + smoothing / x.size(dim);
  const Tensor terms = weighted_classes(log_softmax(x, dim), weight);
  return reduced("DivBackward1", -sum(weighted_term(smoothed, terms), Dims{dim}), reduction);
}

const Family kLosses{
    {"nn.functional.mse_loss(input, target, size_average = none, reduce = none, reduction = 'mean', weight = none)",
     distance_loss<true>},
    {"nn.functional.l1_loss(input, target, size_average = none, reduce = none, reduction = 'mean', weight = none)",
     distance_loss<false>},
    {"nn.functional.smooth_l1_loss(input, target, size_average = none, reduce = none, reduction = 'mean', beta = 1.0)",
     smooth_l1_loss},
    {"nn.functional.huber_loss(input, target, reduction = 'mean', delta = 1.0, weight = none)", huber_loss},
    {"nn.functional.poisson_nll_loss(input, target, log_input = true, full = false, size_average = none, eps = 1e-8, "
     "reduce = none, reduction = 'mean')",
     poisson_nll_loss},
    {"nn.functional.gaussian_nll_loss(input, target, var, full = false, eps = 1e-6, reduction = 'mean')",
     gaussian_nll_loss},
    {"nn.functional.binary_cross_entropy(input, target, weight = none, size_average = none, reduce = none, reduction = "
     "'mean')",
     binary_cross_entropy},
    {"nn.functional.binary_cross_entropy_with_logits(input, target, weight = none, size_average = none, reduce = none, "
     "reduction = 'mean', pos_weight = none)",
     binary_cross_entropy_with_logits},
    {"nn.functional.kl_div(input, target, size_average = none, reduce = none, reduction = 'mean', log_target = false)",
     kl_div},
    {"nn.functional.nll_loss(input, target, weight = none, size_average = none, ignore_index = -100, reduce = none, "
     "reduction = 'mean')",
     nll_loss},
    {"nn.functional.cross_entropy(input, target, weight = none, size_average = none, ignore_index = -100, reduce = "
     "none, reduction = 'mean', label_smoothing = 0.0)",
     cross_entropy},
};

}  // namespace
}  // namespace qt::ops
