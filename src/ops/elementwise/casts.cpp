// Changing the dtype, and overwriting elements.
#include <algorithm>

#include "api/devices.h"
#include "api/literal.h"
#include "api/op.h"
#include "autograd/views.h"
#include "backend/copy.h"
#include "number/complex_text.h"
#include "number/decimal.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

void overwrite(std::string_view name, const Tensor& target, const Operand& source) {
  if (!broadcasts_to(source.shape(), target.shape())) {
    fail(Fault::shape, "cannot write values of shape ", source.shape(), " into a tensor of shape ", target.shape(),
         ".");
  }
  const Tensor values = settle_literal(source, target.dtype());
  const Tensor history = Record(name, target.alias()).constant_in(target).passes_to(values);
  autograd::write_in_place(target, history, [&] { backend::copy(target, values); });
}

// to(dtype), to(device), to(device, dtype) and to(other).
Tensor to(const Tensor& input, const Argument& device, const Argument& dtype, bool /*non_blocking*/, bool copy) {
  auto wanted = dtype.as<std::optional<DType>>();
  const auto* other = device.value().get<Tensor>();
  Device place = other != nullptr ? other->device() : input.device();
  if (other != nullptr || device.value().get<DType>() != nullptr) {
    if (wanted) fail(Fault::argument, "the dtype is given twice.");
    wanted = other != nullptr ? other->dtype() : device.as<DType>();
  } else {
    place = usable_device(device, place);
  }
  const Tensor result = sent_to(in_dtype(input, wanted), place);
  return copy && result.is(input) ? named("ToCopyBackward0", clone(input)) : result;
}

template <DType Wanted>
Tensor cast_to(const Tensor& input) {
  return cast(input, Wanted);
}

bool has_complex_text(const Value& value) {
  if (const auto* list = value.get<List>())
    return std::any_of(list->items.begin(), list->items.end(), has_complex_text);
  const auto is_complex = [](const std::string& item) {
    return item.find_first_of("ij") != std::string::npos && !parse_number(item) && parse_complex(item);
  };
  const auto* strings = value.get<Strings>();
  return strings != nullptr && std::any_of(strings->items.begin(), strings->items.end(), is_complex);
}

Tensor as_quad(const Argument& input) {
  const Value& data = input.value();
  return as_tensor(data, holds_complex(data) || has_complex_text(data) ? DType::complex256 : DType::float128);
}

Tensor copy_in_place(const Tensor& target, const Operand& source, bool /*non_blocking*/) {
  overwrite("CopyBackwards", target, source);
  return target;
}

Tensor fill_in_place(const Tensor& target, const Operand& value) {
  if (value.numel() != 1) fail(Fault::shape, "`value` must be a single number, not of shape ", value.shape(), ".");
  warn_if_narrowed(value, target);
  overwrite("FillBackward2", target, value.rank() == 0 ? value : Operand(reshape(value, {})));
  return target;
}

Tensor zero_in_place(const Tensor& target) {
  overwrite("ZeroBackward0", target, 0);
  return target;
}

Tensor fill_diagonal_in_place(const Tensor& target, const Operand& value, bool wrap) {
  const Shape& shape = target.shape();
  if (target.rank() < 2 || (target.rank() > 2 && shape != Shape(shape.size(), shape[0]))) {
    fail(Fault::shape, "needs a matrix, or more dimensions of one size, not the shape ", shape, ".");
  }
  Tensor line = target;
  while (line.rank() > 1) line = diagonal(line, 0, -2, -1);
  fill_in_place(line, value);
  // A tall matrix starts its diagonal again after a row's gap.
  for (int64_t row = shape[1] + 1; wrap && shape[1] > 0 && row < shape[0]; row += shape[1] + 1)
    fill_in_place(diagonal(target, -row, 0, 1), value);
  return target;
}

}  // namespace

void require_floating(DType dtype) {
  if (!is_floating(dtype)) fail(Fault::dtype, "needs a floating dtype, not ", dtype, ".");
}

void require_inexact(DType dtype) {
  if (!is_inexact(dtype)) fail(Fault::dtype, "needs a floating or complex dtype, not ", dtype, ".");
}

void assign(const Tensor& target, const Operand& source) {
  overwrite("CopyBackwards", target, source);
  warn_if_narrowed(source, target);
}

const Family kCasts{
    {"to(input, device = none, dtype = none, non_blocking = false, copy = false)", to,
     kMethod | kKeepsDTypesApart | kAnyDevices | kPerElement | kComplex},
    {"type_as(input, other)", +[](In input, In other) { return sent_to(cast(input, other.dtype()), other.device()); },
     kMethod | kPerElement | kKeepsDTypesApart | kAnyDevices | kComplex},
    {"bool(input)", cast_to<DType::boolean>, kMethod | kComplex},
    {"byte(input)", cast_to<DType::uint8>, kMethod | kComplex},
    {"char(input)", cast_to<DType::int8>, kMethod | kComplex},
    {"short(input)", cast_to<DType::int16>, kMethod | kComplex},
    {"int(input)", cast_to<DType::int32>, kMethod | kComplex},
    {"long(input)", cast_to<DType::int64>, kMethod | kComplex},
    {"half(input)", cast_to<DType::float16>, kMethod | kComplex},
    {"bfloat16(input)", cast_to<DType::bfloat16>, kMethod | kComplex},
    {"float(input)", cast_to<DType::float32>, kMethod | kPerElement | kComplex},
    {"double(input)", cast_to<DType::float64>, kMethod | kPerElement | kComplex},
    {"cfloat(input)", cast_to<DType::complex64>, kMethod | kComplex},
    {"cdouble(input)", cast_to<DType::complex128>, kMethod | kComplex},
    {"cquad(input)", +[](const Argument& input) { return as_tensor(input.value(), DType::complex256); },
     kMethod | kKeepsDTypesApart | kComplex},
    {"quad(input)", as_quad, kMethod | kKeepsDTypesApart | kPerElement | kComplex},
    {"clone(input)", clone, kPerElement | kComplex},
    {"contiguous(input)", +[](In input) { return input.is_contiguous() ? input : clone(input); },
     kMethod | kPerElement | kComplex},
    {"copy_(input, src, non_blocking = false)", copy_in_place, kMethod | kKeepsDTypesApart | kAnyDevices | kComplex},
    {"fill_(input, value)", fill_in_place, kComplex},
    {"zero_(input)", zero_in_place, kComplex},
    {"fill_diagonal_(input, fill_value, wrap = false)", fill_diagonal_in_place, kMethod | kComplex},
};

}  // namespace qt::ops
