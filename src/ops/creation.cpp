// New tensors from data, from a shape, or from a rule.
#include <numeric>

#include "core/decimal.h"
#include "core/math.h"
#include "kernels/copy.h"
#include "kernels/map.h"
#include "ops/literal.h"
#include "ops/ops.h"
#include "ops/registry.h"

namespace qt::ops {
namespace {

using MaybeDType = std::optional<DType>;

Tensor tensor(const Argument& data, MaybeDType dtype) { return to_tensor(data.value(), dtype); }

Tensor as_tensor_on(const Argument& data, MaybeDType dtype, const Argument& device) {
  check_device(device);
  return as_tensor(data.value(), dtype);
}

// FloatTensor(2, 3) and FloatTensor(3L) are sizes. A vector, a list or an array is data.
Tensor typed_tensor(const Argument& given, MaybeDType asked) {
  const DType dtype = asked.value_or(default_dtype());
  const auto* list = given.value().get<List>();
  if (list == nullptr) given.reject("a list");
  if (list->items.empty()) return zeros({0}, dtype);
  const Value& first = list->items.front();
  if (list->items.size() > 1 || first.get<Scalar>() != nullptr) return zeros(given.as<Shape>(), dtype);
  return as_tensor(first, dtype);
}

// Without a dtype, a quad argument makes a quad result, and other reals take the default.
DType dtype_for(const Tensors& arguments, MaybeDType dtype) {
  const DType found = result_type(arguments);
  if (dtype || found == DType::float128) return dtype.value_or(found);
  return is_floating(found) ? default_dtype() : found == DType::boolean ? found : DType::int64;
}

Tensor full(const Shape& shape, const Argument& fill_value, MaybeDType dtype) {
  const bool is_text = fill_value.value().get<Strings>() != nullptr;
  const Tensor given = is_text ? to_tensor(fill_value.value(), dtype) : Tensor(fill_value.as<Operand>());
  if (given.numel() != 1 || autograd::is_recorded({given}))
    fill_value.reject("a single number that requires no gradient");
  Tensor result = Tensor::uninitialized(shape, dtype_for({given}, dtype));
  kernels::copy(result, reshape(settle(given, result.dtype()), {}));
  return result;
}

template <int Fill>
Tensor constant(const Shape& shape, MaybeDType dtype) {
  return kernels::full(shape, Fill, dtype.value_or(default_dtype()));
}

template <int Fill>
Tensor constant_like(const Tensor& input, MaybeDType dtype) {
  return constant<Fill>(input.shape(), dtype.value_or(input.dtype()));
}

template <int Fill>
Tensor new_constant(const Tensor& input, const Shape& shape, MaybeDType dtype) {
  return constant<Fill>(shape, dtype.value_or(input.dtype()));
}

Tensor eye(int64_t rows, std::optional<int64_t> columns, MaybeDType dtype) {
  Tensor result = constant<0>({rows, columns.value_or(rows)}, dtype);
  kernels::fill(diagonal(result, 0, 0, 1), 1);
  return result;
}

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
  const DType found = dtype_for({from, to, by}, asked);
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
    const auto element = [origin = kernels::wrapping(convert<T>(start)), stride = kernels::wrapping(convert<T>(step))](
                             T i) { return static_cast<T>(origin + kernels::wrapping(i) * stride); };
    return kernels::map_as<T>(dtype, element, positions);
  });
}

constexpr Op::Kind kFactory = Op::Kind::factory;

}  // namespace

Tensor zeros(const Shape& shape, DType dtype) { return kernels::full(shape, 0, dtype); }

Tensor counting(int64_t count) {
  Tensor result = Tensor::uninitialized({count}, DType::int64);
  auto* first = result.write<int64_t>();
  std::iota(first, first + count, int64_t{0});
  return result;
}

const Family kCreation{
    {"tensor", tensor, kFactory},
    {"as_tensor", as_tensor_on},
    {"Tensor", typed_tensor},
    {"new_tensor",
     +[](In input, const Argument& data, MaybeDType dtype) { return tensor(data, dtype.value_or(input.dtype())); },
     kFactory},
    {"scalar_tensor",
     +[](const Argument& value, MaybeDType dtype) { return full({}, value, dtype.value_or(default_dtype())); },
     kFactory},
    {"empty", constant<0>, kFactory},
    {"zeros", constant<0>, kFactory},
    {"ones", constant<1>, kFactory},
    {"full", full, kFactory},
    {"empty_like", constant_like<0>, kFactory},
    {"zeros_like", constant_like<0>, kFactory},
    {"ones_like", constant_like<1>, kFactory},
    {"full_like",
     +[](In input, const Argument& value, MaybeDType dtype) {
       return full(input.shape(), value, dtype.value_or(input.dtype()));
     },
     kFactory},
    {"new_zeros", new_constant<0>, kFactory},
    {"new_ones", new_constant<1>, kFactory},
    {"new_full",
     +[](In input, const Shape& shape, const Argument& value, MaybeDType dtype) {
       return full(shape, value, dtype.value_or(input.dtype()));
     },
     kFactory},
    {"eye", eye, kFactory},
    {"arange", sequence<false>, kFactory},
    {"range", sequence<true>, kFactory},
};

}  // namespace qt::ops
