// Evenly spaced numbers, and grids of them.
#include <numeric>

#include "api/literal.h"
#include "api/op.h"
#include "cpu/map/map.h"
#include "number/math.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

Quad finite_number(const Tensor& operand, std::string_view name) {
  const Quad value = operand.item().value();
  if (!value.is_finite()) fail(Fault::argument, "`", name, "` must be finite, not ", Scalar(value), ".");
  if (autograd::is_recorded({operand}))
    fail(Fault::autograd, "`", name, "` requires a gradient, which this function does not give.");
  return value;
}

// start + i * step, computed in at least double and rounded once.
template <bool Inclusive>
Tensor sequence(const std::optional<Operand>& first, const std::optional<Operand>& last, const Operand& by,
                MaybeDType asked) {
  if (!first && !last) fail(Fault::argument, "`end` is missing.");
  const Operand from = first && last ? *first : Operand(0);
  const Operand to = last ? *last : *first;
  const DType found = creation_dtype({from, to, by}, asked);
  const DType dtype = Inclusive && !asked ? floating_dtype(found) : found;
  const Quad start = finite_number(from, "start");
  const Quad end = finite_number(to, "end");
  const Quad step = finite_number(by, "step");
  if (step == 0 || (end - start) * step < 0) {
    fail(Fault::argument, "cannot go from ", Scalar(start), " to ", Scalar(end), " in steps of ", Scalar(step), ".");
  }
  // Steps typed as doubles give the count that double arithmetic gives, as in PyTorch.
  const DType given = result_type({from, to, by});
  const bool exact = !is_floating(given) || given == DType::float128;
  const Quad steps = exact ? (end - start) / step : Quad(static_cast<double>(end - start) / static_cast<double>(step));
  const Scalar count = Inclusive ? math::floor(steps) + 1 : math::ceil(steps);
  if (!count.is_whole()) fail(Fault::memory, "a sequence of ", count, " elements is too large for any memory.");
  if (dtype == DType::boolean) fail(Fault::dtype, "cannot count in bool.");
  const Tensor positions = counting(count.to<int64_t>());
  for (const Quad bound : {start, start + (count.value() - 1) * step}) {
    if (positions.numel() > 0 && !Scalar(bound).fits(dtype))
      fail(Fault::value, "the sequence reaches ", Scalar(bound), ", which ", dtype, " cannot hold.");
  }
  const bool whole = Scalar(start).is_whole() && Scalar(step).is_whole() && Scalar(end).is_whole();
  const DType computed = dtype == DType::float128 ? dtype : whole ? DType::int64 : DType::float64;
  return visit_computed(computed, [&](auto zero) {
    using T = decltype(zero);
    const auto element = [origin = cpu::wrapping(convert<T>(start)), stride = cpu::wrapping(convert<T>(step))](T i) {
      return static_cast<T>(origin + cpu::wrapping(i) * stride);
    };
    return cpu::map_as<T>(dtype, element, positions);
  });
}

// Both ends are exact.
Tensor spaced(const Operand& from, const Operand& to, int64_t steps, DType dtype) {
  if (steps < 0) fail(Fault::argument, "`steps` cannot be negative, and is ", steps, ".");
  if (is_complex(dtype)) {
    const DType part = real_dtype(dtype);
    return complex(spaced(real(from), real(to), steps, part), spaced(imag(from), imag(to), steps, part));
  }
  const Quad start = finite_number(from, "start");
  const Quad end = finite_number(to, "end");
  const int64_t last = steps - 1;
  if (dtype == DType::float128) {
    // Whole ends then give the nearest quad to each point. Huge ends are shrunk, so that nothing overflows.
    const Quad unit = ((math::abs(start) + math::abs(end)) * last).is_finite() ? 1 : 0x1p64;
    const auto point = [=, low = start / unit, high = end / unit](Quad i) {
      return i == 0 ? start : i == last ? end : (low * (last - i) + high * i) / last * unit;
    };
    return cpu::map_as<Quad>(dtype, point, counting(steps));
  }
  const auto step = static_cast<double>((end - start) / std::max<int64_t>(last, 2));
  const auto point = [step, low = static_cast<double>(start), high = static_cast<double>(end),
                      count = static_cast<double>(last)](double i) {
    return 2 * i <= count ? low + i * step : high - (count - i) * step;
  };
  return cpu::map_as<double>(dtype, point, counting(steps));
}

Tensor linspace(const Operand& start, const Operand& end, int64_t steps, MaybeDType dtype) {
  return spaced(start, end, steps, dtype.value_or(floating_dtype(creation_dtype({start, end}, {}))));
}

Tensor logspace(const Operand& start, const Operand& end, int64_t steps, const Operand& base, MaybeDType asked) {
  const DType dtype = asked.value_or(floating_dtype(creation_dtype({start, end, base}, {})));
  return cast(pow(finite_number(base, "base"), spaced(start, end, steps, promote_types(dtype, DType::float64))), dtype);
}

Tensors meshgrid(Tensors vectors, const std::optional<std::string>& indexing) {
  if (indexing && *indexing != "ij" && *indexing != "xy")
    fail(Fault::argument, "`indexing` must be \"ij\" or \"xy\", not \"", *indexing, "\".");
  if (vectors.empty()) fail(Fault::argument, "the list of tensors is empty.");
  const DType dtype = shared_dtype(vectors);
  const bool swapped = indexing == "xy" && vectors.size() > 1;
  if (swapped) std::swap(vectors[0], vectors[1]);
  Shape shape;
  for (const Tensor& vector : vectors) {
    if (vector.rank() > 1) fail(Fault::shape, "needs vectors, not the shape ", vector.shape(), ".");
    shape.push_back(vector.numel());
  }
  for (size_t d = 0; d < vectors.size(); ++d) {
    Shape aligned(shape.size(), 1);
    aligned[d] = shape[d];
    vectors[d] = broadcast_to(reshape(settle(vectors[d], dtype), aligned), shape);
  }
  if (swapped) std::swap(vectors[0], vectors[1]);
  return vectors;
}

Tensor vander(const Tensor& input, std::optional<int64_t> columns, bool increasing) {
  if (input.rank() != 1) fail(Fault::shape, "needs a vector, not the shape ", input.shape(), ".");
  const Tensor powers = counting(columns.value_or(input.numel()));
  const Tensor exponents = increasing ? powers : flip(powers, {0});
  // In the input's dtype, a large exponent would be rounded.
  return cast(pow(unsqueeze(widened(input), 1), exponents), promote_types(input.dtype(), DType::int64));
}

const Family kSequences{
    {"arange(start = none, end = none, step = 1, dtype = none)", sequence<false>, kFunction | kFactory},
    {"range(start = none, end = none, step = 1, dtype = none)", sequence<true>, kFunction | kFactory},
    {"linspace(start, end, steps, dtype = none)", linspace, kFunction | kFactory | kComplex},
    {"logspace(start, end, steps, base = 10.0, dtype = none)", logspace, kFunction | kFactory | kComplex},
    {"meshgrid(*tensors, indexing = none)", meshgrid, kFunction | kPolicyWidest | kComplex},
    {"vander(x, N = none, increasing = false)", vander, kFunction | kComplex},
};

}  // namespace

Tensor counting(int64_t count) {
  Tensor result = Tensor::uninitialized({count}, DType::int64);
  auto* first = result.write<int64_t>();
  std::iota(first, first + count, int64_t{0});
  return result;
}

}  // namespace qt::ops
