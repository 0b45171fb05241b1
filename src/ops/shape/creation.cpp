// New tensors from data or from a shape.
#include "api/devices.h"
#include "api/literal.h"
#include "api/op.h"
#include "cpu/map/copy.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

Tensor tensor(const Argument& data, MaybeDType dtype) { return to_tensor(data.value(), dtype); }

Tensor as_tensor_on(const Argument& data, MaybeDType dtype, const Argument& device) {
  const Device wanted = usable_device(device, current_device());
  return sent_to(as_tensor(data.value(), dtype), wanted);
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

Tensor full(const Shape& shape, const Argument& fill_value, MaybeDType dtype) {
  const bool is_text = fill_value.value().get<Strings>() != nullptr;
  const Tensor given = is_text ? to_tensor(fill_value.value(), dtype) : Tensor(fill_value.as<Operand>());
  if (given.numel() != 1 || autograd::is_recorded({given}))
    fill_value.reject("a single number that requires no gradient");
  Tensor result = Tensor::uninitialized(shape, creation_dtype({given}, dtype));
  cpu::copy(result, reshape(settle(given, result.dtype()), {}));
  return result;
}

template <int Fill>
Tensor constant(const Shape& shape, MaybeDType dtype) {
  return cpu::full(shape, Fill, dtype.value_or(default_dtype()));
}

template <int Fill>
Tensor constant_like(const Tensor& input, MaybeDType dtype) {
  return constant<Fill>(input.shape(), dtype.value_or(input.dtype()));
}

template <int Fill>
Tensor new_constant(const Tensor& input, const Shape& shape, MaybeDType dtype) {
  return constant<Fill>(shape, dtype.value_or(input.dtype()));
}

constexpr Op::Kind kFactory = Op::Kind::factory;

}  // namespace

Tensor eye(int64_t rows, std::optional<int64_t> columns, MaybeDType dtype) {
  Tensor result = constant<0>({rows, columns.value_or(rows)}, dtype);
  cpu::fill(diagonal(result, 0, 0, 1), 1);
  return result;
}

DType creation_dtype(const Tensors& arguments, MaybeDType dtype) {
  const DType found = result_type(arguments);
  if (dtype || found == DType::float128) return dtype.value_or(found);
  return is_floating(found) ? default_dtype() : found == DType::boolean ? found : DType::int64;
}

Tensor zeros(const Shape& shape, DType dtype) { return cpu::full(shape, 0, dtype); }

const Family kCreation{
    {"tensor", tensor, kFactory},
    {"as_tensor", as_tensor_on},
    {"Tensor", typed_tensor},
    {"new_tensor",
     +[](In input, const Argument& data, MaybeDType dtype) { return tensor(data, dtype.value_or(input.dtype())); },
     kFactory},
    {"scalar_tensor",
     +[](const Argument& value, MaybeDType dtype) {
       const auto* given = value.value().get<Tensor>();
       return full(
           {}, value,
           dtype.value_or(given != nullptr && given->dtype() == DType::float128 ? given->dtype() : default_dtype()));
     },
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
};

}  // namespace qt::ops
