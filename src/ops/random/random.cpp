// Random tensors.
#include "runtime/random.h"

#include <algorithm>
#include <iterator>

#include "api/op.h"
#include "autograd/views.h"
#include "backend/copy.h"
#include "cpu/map/copy.h"
#include "cpu/map/sampling.h"
#include "cpu/reduce/reduce.h"
#include "cpu/reduce/sort.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

// A user's generator is a uint8 tensor of its state, so that it can be saved like any tensor.
Generator load_state(const Tensor& state) {
  if (state.dtype() != DType::uint8) fail(Fault::argument, "`generator` must come from torch$Generator().");
  return Generator::load(cpu::packed(state, DType::uint8).read(), state.numel());
}

Tensor stored_state(const Generator& generator) {
  Tensor state = Tensor::uninitialized({Generator::kStateBytes}, DType::uint8);
  generator.store(state.write());
  return state;
}

Tensor draw_with(const std::optional<Tensor>& state, FunctionRef<Tensor(Generator&)> draw) {
  const ScopedValue<bool> unrecorded(context().records_gradients, false);
  if (!state) return draw(default_generator());
  Generator generator = load_state(*state);
  Tensor result = draw(generator);
  assign(*state, stored_state(generator));
  return result;
}

// The dims from the outermost in memory to the innermost. An expanded one keeps its place.
Dims memory_order(const Layout& layout) {
  Dims order = all_dims(layout.rank());
  const auto is_stored = [&](int64_t dim) { return layout.strides[dim] != 0; };
  Dims stored;
  std::copy_if(order.begin(), order.end(), std::back_inserter(stored), is_stored);
  std::stable_sort(stored.begin(), stored.end(),
                   [&](int64_t a, int64_t b) { return layout.strides[a] > layout.strides[b]; });
  auto next = stored.begin();
  for (int64_t& dim : order) dim = is_stored(dim) ? *next++ : dim;
  return order;
}

// Draws of the model's shape. As in PyTorch, they follow the order of its memory.
Tensor drawn_like(const Layout& model, FunctionRef<Tensor(const Shape&)> draw) {
  const Dims order = memory_order(model);
  const Tensor draws = draw(model.permuted(order).shape);
  return draws.with_layout(draws.layout().permuted(inverse_order(order)));
}

Tensor refill(std::string_view name, const Tensor& target, const std::optional<Tensor>& state,
              FunctionRef<Tensor(const Shape&, Generator&)> draw) {
  autograd::write_in_place(target, Record(name, target.alias()).constant_in(target), [&] {
    backend::copy(target, draw_with(state, [&](Generator& generator) {
                    return drawn_like(target.layout(), [&](const Shape& shape) { return draw(shape, generator); });
                  }));
  });
  return target;
}

// A complex number is two real draws in a row.
Tensor uniform_draws(const Shape& shape, DType dtype, Quad from, Quad to, Generator& generator) {
  if (!is_complex(dtype)) return cpu::uniform(shape, dtype, from, to, generator);
  return cpu::uniform(concatenated(shape, {2}), real_dtype(dtype), from, to, generator).as_complex();
}

// Each part of a complex number has half of the variance.
Tensor normal_draws(const Shape& shape, DType dtype, const Scalar& mean, Quad deviation, bool contiguous,
                    Generator& generator) {
  if (!is_complex(dtype)) return cpu::normal(shape, dtype, mean.value(), deviation, contiguous, generator);
  const Quad of_part = deviation * math::sqrt(Quad(0.5));
  const Tensor draws =
      cpu::normal(concatenated(shape, {2}), real_dtype(dtype), 0, of_part, contiguous, generator).as_complex();
  return mean.complex_value() == Quad(0) ? draws : draws + mean;
}

Tensor random_uniform(const Shape& shape, const std::optional<Tensor>& state, MaybeDType asked) {
  const DType dtype = asked.value_or(default_dtype());
  require_inexact(dtype);
  return draw_with(state, [&](Generator& generator) { return uniform_draws(shape, dtype, 0, 1, generator); });
}

Tensor randn(const Shape& shape, const std::optional<Tensor>& state, MaybeDType asked) {
  const DType dtype = asked.value_or(default_dtype());
  require_inexact(dtype);
  return draw_with(state, [&](Generator& generator) { return normal_draws(shape, dtype, 0, 1, true, generator); });
}

Tensor rand_like(const Tensor& input, const std::optional<Tensor>& state, MaybeDType asked) {
  const DType dtype = asked.value_or(input.dtype());
  return cpu::packed(
      drawn_like(input.layout(), [&](const Shape& shape) { return random_uniform(shape, state, dtype); }), dtype);
}

Tensor randn_like(const Tensor& input, const std::optional<Tensor>& state, MaybeDType asked) {
  const DType dtype = asked.value_or(input.dtype());
  require_inexact(dtype);
  const Dims order = memory_order(input.layout());
  // Dims of size 1 can move without changing the order of the elements.
  const bool in_row_order = Layout::contiguous(input.shape()).permuted(order).is_contiguous();
  const Tensor draws = draw_with(state, [&](Generator& generator) {
    return drawn_like(input.layout(),
                      [&](const Shape& shape) { return normal_draws(shape, dtype, 0, 1, in_row_order, generator); });
  });
  return cpu::packed(draws, dtype);
}

Tensor uniform_in_place(const Tensor& target, const Scalar& from, const Scalar& to,
                        const std::optional<Tensor>& state) {
  require_inexact(target.dtype());
  const Quad largest = float_format(target.dtype()).largest();
  if (!(-largest <= from.value() && from.value() <= to.value() && to.value() <= largest &&
        to.value() - from.value() <= largest)) {
    fail(Fault::value, "the range from ", from, " to ", to, " must be increasing, and finite in ", target.dtype(), ".");
  }
  return refill("UniformBackward0", target, state, [&](const Shape& shape, Generator& generator) {
    return uniform_draws(shape, target.dtype(), from.value(), to.value(), generator);
  });
}

void check_deviation(const Operand& deviation) {
  if (is_complex(deviation.dtype())) fail(Fault::dtype, "`std` must be real.");
  if (any_true(logical_not(ge(deviation, 0)))) fail(Fault::value, "`std` must be zero or more.");
}

Tensor normal_in_place(const Tensor& target, const Scalar& mean, const Scalar& deviation,
                       const std::optional<Tensor>& state) {
  require_inexact(target.dtype());
  check_deviation(deviation);
  return refill("NormalBackward0", target, state, [&](const Shape& shape, Generator& generator) {
    return normal_draws(shape, target.dtype(), mean, deviation.value(), target.is_contiguous(), generator);
  });
}

Tensor normal(const Operand& mean, const Operand& deviation, const std::optional<Shape>& size,
              const std::optional<Tensor>& state, MaybeDType asked) {
  check_deviation(deviation);
  const DType dtype = asked.value_or(floating_dtype(result_type({mean, deviation})));
  const Shape shape = size.value_or(broadcast_shapes(mean.shape(), deviation.shape()));
  const auto spread = [&](In parameter) { return broadcast_to(cast(parameter.alias(), compute_dtype(dtype)), shape); };
  require_inexact(dtype);
  const Tensor draws = cast(randn(shape, state, compute_dtype(dtype)) * spread(deviation) + spread(mean), dtype);
  return Record("NormalBackward3", draws).constant_in(mean).constant_in(deviation);
}

Tensor exponential_in_place(const Tensor& target, const Scalar& rate, const std::optional<Tensor>& state) {
  require_floating(target.dtype());
  if (!(rate.value() > 0)) fail(Fault::value, "`lambd` must be positive, not ", rate, ".");
  return refill("ExponentialBackward0", target, state, [&](const Shape& shape, Generator& generator) {
    return cpu::exponential(shape, promote_types(target.dtype(), DType::float64), generator) / rate;
  });
}

// The largest value is taken out before the noise is added, which it could absorb, and again before a small `tau`
// could overflow it.
Tensor gumbel_softmax(const Tensor& logits, const Scalar& tau, bool hard, const Scalar& /*eps*/, int64_t dim) {
  require_floating(logits.dtype());
  if (!(tau.value() > 0)) fail(Fault::value, "`tau` must be positive, not ", tau, ".");
  const Dims dims = reduced_dims(logits, Dims{dim});
  if (logits.numel() == 0) return softmax(logits, dim);
  const auto lowered = [&](In x) {
    const Tensor top = amax(x.alias(), dims, true);
    return lead_over(x, where(eq(top, Quad::infinity(true)), 0, top));
  };
  const Tensor waits =
      cpu::exponential(logits.shape(), promote_types(logits.dtype(), DType::float64), default_generator());
  const Tensor scores = lowered(lowered(widened(logits)) - cast(log(waits), compute_dtype(logits.dtype())));
  Tensor soft = cast(softmax(scores / tau, dim), logits.dtype());
  if (!hard) return soft;
  const Tensor chosen = zeros_like(soft);
  put(chosen, along(cpu::extreme(scores, dims, true).positions, wrap_dim(dim, logits.rank())), 1, false);
  return chosen + (soft - soft.alias());
}

// The whole numbers that a dtype holds with no gap.
IntegerRange exact_range(DType dtype) {
  if (!is_floating(dtype)) return integer_range(dtype);
  if (dtype == DType::float128) return integer_range(DType::int64);
  const int64_t highest = int64_t{1} << float_format(dtype).precision;
  return {-highest, highest};
}

// From `low` to `last`, both included.
Tensor whole_numbers(const Shape& shape, int64_t low, int64_t last, DType dtype, Generator& generator) {
  const IntegerRange range = exact_range(dtype);
  if (low < range.lowest || last > range.highest)
    fail(Fault::value, dtype, " cannot hold every whole number from ", low, " to ", last, ".");
  // The count wraps to 0 for all of int64, whose draws are the random bits as they come.
  const uint64_t count = static_cast<uint64_t>(last) - static_cast<uint64_t>(low) + 1;
  return cast(cpu::integers(shape, count == 0 ? 0 : low, count, generator), dtype);
}

int64_t last_under(int64_t low, int64_t high) {
  if (low >= high) fail(Fault::value, "there are no whole numbers from ", low, " up to but not including ", high, ".");
  return high - 1;
}

// randint(high, size) and randint(low, high, size), by position or by name.
Tensor randint(const Argument& low, const Argument& high, const Argument& size, const std::optional<Tensor>& state,
               MaybeDType dtype) {
  std::vector<Argument> given;
  for (const Argument& argument : {low, high, size}) {
    if (!argument.value().is_none()) given.push_back(argument);
  }
  if (given.size() < 2) fail(Fault::argument, "needs `high` and `size`.");
  // In randint(high = 5, c(2, 2)), R hands the size to `low`.
  if (given.size() == 2 && size.value().is_none() && low.value().get<Scalar>() == nullptr)
    std::swap(given[0], given[1]);
  const int64_t first = given.size() == 3 ? given[0].as<int64_t>() : 0;
  const int64_t last = last_under(first, given.end()[-2].as<int64_t>());
  const auto shape = given.back().as<Shape>();
  return draw_with(state, [&](Generator& generator) {
    return whole_numbers(shape, first, last, dtype.value_or(DType::int64), generator);
  });
}

// random_(), random_(to) and random_(from, to), where a `to` of infinity is the end of the dtype's range.
Tensor random_in_place(const Tensor& target, std::optional<int64_t> from, const Argument& end,
                       const std::optional<Tensor>& state) {
  const auto* number = end.value().get<Scalar>();
  const bool is_open = number != nullptr && number->value() == Quad::infinity(false);
  std::optional<int64_t> to = is_open ? std::nullopt : end.as<std::optional<int64_t>>();
  if (!to && !is_open) std::swap(from, to);
  const DType dtype = target.dtype();
  const int64_t last = to ? last_under(from.value_or(0), *to) : exact_range(dtype).highest;
  if (from > last) fail(Fault::value, "`from` must be at most ", last, " in ", dtype, ", not ", from.value_or(0), ".");
  return refill("RandomBackward0", target, state, [&](const Shape& shape, Generator& generator) {
    if (from || to || dtype != DType::int32) return whole_numbers(shape, from.value_or(0), last, dtype, generator);
    return cpu::drawn(shape, [&](int64_t) { return static_cast<int32_t>(generator.next32() & INT32_MAX); });
  });
}

Tensor randperm(int64_t n, const std::optional<Tensor>& state, MaybeDType asked) {
  const DType dtype = asked.value_or(DType::int64);
  if (n > 0 && n - 1 > exact_range(dtype).highest)
    fail(Fault::value, dtype, " cannot hold every whole number under ", n, ".");
  return draw_with(state, [&](Generator& generator) { return cast(cpu::permutation(n, generator), dtype); });
}

// The draws follow the memory of `model`, which has the shape of the chances.
Tensor coin_flips(const Tensor& chances, const Layout& model, Generator& generator) {
  if (any_true(logical_not(ge(chances, 0) & le(chances, 1)))) fail(Fault::value, "probabilities must be from 0 to 1.");
  const DType dtype = is_floating(chances.dtype()) ? compute_dtype(chances.dtype()) : DType::float32;
  return lt(drawn_like(model, [&](const Shape& shape) { return cpu::uniform(shape, dtype, 0, 1, generator); }),
            chances);
}

Tensor bernoulli(const Tensor& input, const std::optional<Tensor>& state) {
  require_floating(input.dtype());
  return Record("BernoulliBackward0", cast(draw_with(state,
                                                     [&](Generator& generator) {
                                                       return coin_flips(input, Layout::contiguous(input.shape()),
                                                                         generator);
                                                     }),
                                           input.dtype()))
      .constant_in(input);
}

Tensor bernoulli_in_place(const Tensor& target, const Operand& p, const std::optional<Tensor>& state) {
  const Tensor chances = p.is_literal() ? cast(p, promote_types(target.dtype(), DType::float64)) : p.alias();
  autograd::write_in_place(target, Record("BernoulliBackward2", target.alias()).constant_in(target), [&] {
    backend::copy(target, draw_with(state, [&](Generator& generator) {
                    return coin_flips(broadcast_to(chances, target.shape()), target.layout(), generator);
                  }));
  });
  return target;
}

Tensor poisson(const Tensor& rates, const std::optional<Tensor>& state) {
  require_floating(rates.dtype());
  if (any_true(logical_not(ge(rates, 0) & lt(rates, 0x1p62) & isfinite(rates))))
    fail(Fault::value, "rates must be from 0 to 2^62.");
  return Record("PoissonBackward0",
                draw_with(state, [&](Generator& generator) { return cpu::poisson(rates, generator); }))
      .constant_in(rates);
}

Tensor multinomial(const Tensor& input, int64_t count, bool replacement, const std::optional<Tensor>& state) {
  require_floating(input.dtype());
  if (input.rank() != 1 && input.rank() != 2)
    fail(Fault::shape, "needs a vector or a matrix of weights, not the shape ", input.shape(), ".");
  if (count < 1) fail(Fault::argument, "`num_samples` must be positive, not ", count, ".");
  const Tensor weights = cast(input.alias(), promote_types(input.dtype(), DType::float64));
  if (any_true(logical_not(ge(weights, 0) & isfinite(weights))))
    fail(Fault::value, "the weights must be finite, and zero or more.");
  const int64_t needed = replacement ? 1 : count;
  if (any_true(lt(sum(gt(weights, 0), Dims{-1}), needed)))
    fail(Fault::value, "each row needs at least ", counted(needed, "positive weight"), ".");
  return draw_with(state, [&](Generator& generator) {
    const Tensor scaled = weights / amax(weights, Dims{-1}, true);
    if (!replacement || count == 1) {
      // The first exponential clocks to ring.
      const Tensor times = drawn_like(
          input.layout(), [&](const Shape& shape) { return cpu::exponential(shape, weights.dtype(), generator); });
      return cpu::ranked(where(gt(weights, 0), scaled / times, -1), weights.rank() - 1, true, 0, count);
    }
    const Tensor totals = cumsum(scaled, -1);
    Shape shape = weights.shape();
    shape.back() = count;
    const Tensor shares = totals / slice(totals, totals.rank() - 1, totals.size(-1) - 1, 1);
    return cpu::search_sorted(shares, cpu::uniform(shape, weights.dtype(), 0, 1, generator), true);
  });
}

// Without a state, these are about the default generator, which has none until it is seeded.

Tensor get_state() { return has_manual_seed() ? stored_state(default_generator()) : Tensor(); }

Value initial_seed(const std::optional<Tensor>& state) {
  if (!state && !has_manual_seed()) return {};
  return static_cast<int64_t>(state ? load_state(*state).seed() : default_generator().seed());
}

const Family kDraws{
    {"manual_seed(seed)", +[](std::optional<int64_t> seed) { set_manual_seed(seed); }, kInternal},
    {"seeded_state(seed)", +[](int64_t seed) { return stored_state(Generator(seed)); }, kInternal},
    {"get_rng_state()", get_state, kInternal},
    {"set_rng_state(new_state)", +[](In state) { set_default_generator(load_state(state)); }, kInternal},
    {"initial_seed(new_state = none)", initial_seed, kInternal},
    {"rand(*size, generator = none, dtype = none)", random_uniform, kFunction | kFactory | kRandom | kComplex},
    {"randn(*size, generator = none, dtype = none)", randn, kFunction | kFactory | kRandom | kComplex},
    {"rand_like(input, generator = none, dtype = none)", rand_like, kFunction | kFactory | kRandom | kComplex},
    {"randn_like(input, generator = none, dtype = none)", randn_like, kFunction | kFactory | kRandom | kComplex},
    {"randint(low = none, high = none, size = none, generator = none, dtype = none)", randint,
     kFunction | kFactory | kRandom},
    {"randperm(n, generator = none, dtype = none)", randperm, kFunction | kFactory | kRandom},
    {"normal(mean = 0.0, std = 1.0, size = none, generator = none, dtype = none)", normal,
     kFunction | kFactory | kRandom | kComplex},
    {"bernoulli(input, generator = none)", bernoulli, kRandom},
    {"multinomial(input, num_samples, replacement = false, generator = none)", multinomial, kRandom},
    {"poisson(input, generator = none)", poisson, kFunction | kRandom},
    {"nn.functional.gumbel_softmax(logits, tau = 1, hard = false, eps = 1e-10, dim = -1)", gumbel_softmax, kRandom},
    {"uniform_(input, from = 0.0, to = 1.0, generator = none)", uniform_in_place, kMethod | kRandom | kComplex},
    {"normal_(input, mean = 0.0, std = 1.0, generator = none)", normal_in_place, kMethod | kRandom | kComplex},
    {"exponential_(input, lambd = 1.0, generator = none)", exponential_in_place, kMethod | kRandom},
    {"random_(input, from, to, generator)", random_in_place, kInternal | kRandom},
    {"bernoulli_(input, p = 0.5, generator = none)", bernoulli_in_place, kMethod | kRandom},
};

}  // namespace
}  // namespace qt::ops
