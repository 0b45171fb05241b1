// New tensors from data or from a shape.
#include "api/devices.h"
#include "api/literal.h"
#include "api/op.h"
#include "backend/copy.h"
#include "cpu/map/copy.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

Tensor tensor(const Argument& data, MaybeDType dtype) { return to_tensor(data.value(), dtype); }

Tensor as_tensor_on(const Argument& data, MaybeDType dtype, const Argument& device) {
  const Device wanted = usable_device(device, context().device);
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
  backend::copy(result, reshape(settle(given, result.dtype()), {}));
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

}  // namespace

Tensor eye(int64_t rows, std::optional<int64_t> columns, MaybeDType dtype) {
  Tensor result = constant<0>({rows, columns.value_or(rows)}, dtype);
  cpu::fill(diagonal(result, 0, 0, 1), 1);
  return result;
}

DType creation_dtype(const Tensors& arguments, MaybeDType dtype) {
  const DType found = result_type(arguments);
  if (dtype || has_quad_precision(found)) return dtype.value_or(found);
  return is_inexact(found) ? of_kind(default_dtype(), found) : found == DType::boolean ? found : DType::int64;
}

Tensor zeros(const Shape& shape, DType dtype) { return cpu::full(shape, 0, dtype); }

const Family kCreation{
    {"tensor(data, dtype = none)", tensor, kFunction | kFactory | kComplex},
    {"as_tensor(data, dtype = none, device = none)", as_tensor_on, kFunction | kComplex},
    {"from_numpy(ndarray, dtype = none, device = none)", SameAs{"as_tensor"}, kFunction},
    {"Tensor(*size, dtype = none)", typed_tensor, kFunction | kComplex},
    {"new_tensor(input, data, dtype = none)",
     +[](In input, const Argument& data, MaybeDType dtype) { return tensor(data, dtype.value_or(input.dtype())); },
     kMethod | kFactory | kKeepsDTypesApart | kComplex},
    {"scalar_tensor(s, dtype = none)",
     +[](const Argument& value, MaybeDType dtype) {
       const auto* given = value.value().get<Tensor>();
       const DType natural = given != nullptr && has_quad_precision(given->dtype()) ? given->dtype() : default_dtype();
       return full({}, value, dtype.value_or(holds_complex(value.value()) ? complex_dtype(natural) : natural));
     },
     kFunction | kFactory | kComplex},
    {"empty(*size, dtype = none)", constant<0>, kFunction | kFactory | kComplex},
    {"zeros(*size, dtype = none)", constant<0>, kFunction | kFactory | kComplex},
    {"ones(*size, dtype = none)", constant<1>, kFunction | kFactory | kComplex},
    {"full(size, fill_value, dtype = none)", full, kFunction | kFactory | kComplex},
    {"empty_like(input, dtype = none)", constant_like<0>, kFunction | kFactory | kComplex},
    {"zeros_like(input, dtype = none)", constant_like<0>, kFunction | kFactory | kComplex},
    {"ones_like(input, dtype = none)", constant_like<1>, kFunction | kFactory | kComplex},
    {"full_like(input, fill_value, dtype = none)",
     +[](In input, const Argument& value, MaybeDType dtype) {
       return full(input.shape(), value, dtype.value_or(input.dtype()));
     },
     kFunction | kFactory | kComplex},
    {"new_zeros(input, *size, dtype = none)", new_constant<0>, kMethod | kFactory | kComplex},
    {"new_ones(input, *size, dtype = none)", new_constant<1>, kMethod | kFactory | kComplex},
    {"new_full(input, size, fill_value, dtype = none)",
     +[](In input, const Shape& shape, const Argument& value, MaybeDType dtype) {
       return full(shape, value, dtype.value_or(input.dtype()));
     },
     kMethod | kFactory | kComplex},
    {"eye(n, m = none, dtype = none)", eye, kFunction | kFactory | kComplex},
};

}  // namespace qt::ops
