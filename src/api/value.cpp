#include "api/value.h"

#include <algorithm>

namespace qt::ops {

Value::Value(Tensor tensor) {
  if (tensor.defined()) content = std::move(tensor);
}
Value::Value(const Tensors& tensors) : content(List{{tensors.begin(), tensors.end()}, {}}) {}
Value::Value(std::string string) : content(Strings{{std::move(string)}, {}, {}}) {}
Value::Value(const Value&) = default;
Value::Value(Value&&) noexcept = default;
Value& Value::operator=(const Value&) = default;
Value& Value::operator=(Value&&) noexcept = default;
Value::~Value() = default;

void describe(std::string& out, const Value& value) {
  if (value.is_none()) {
    out += "NULL";
  } else if (const auto* tensor = value.get<Tensor>()) {
    out += text("a tensor of dtype ", tensor->dtype(), " and shape ", tensor->shape());
  } else if (const auto* scalar = value.get<Scalar>()) {
    out += scalar->category() != Category::boolean ? text(*scalar) : scalar->to<bool>() ? "TRUE" : "FALSE";
  } else if (const auto* dtype = value.get<DType>()) {
    out += text("the dtype ", *dtype);
  } else if (const auto* array = value.get<Array>()) {
    const Tensor& values = array->values;
    const bool missing = values.rank() == 0 && math::isnan(values.item().complex_value());
    out += missing             ? "NA"
           : values.rank() > 1 ? text("an array of shape ", values.shape())
                               : text("a vector of length ", values.numel());
  } else if (const auto* strings = value.get<Strings>()) {
    out += strings->shape.empty() ? text("\"", strings->items.front(), "\"") : "a character vector";
  } else {
    out += value.get<List>() != nullptr ? "a list" : "a function";
  }
}

const Tensor* find_tensor(const std::vector<Value>& values, FunctionRef<bool(const Tensor&)> test) {
  for (const Value& value : values) {
    const auto* tensor = value.get<Tensor>();
    if (tensor != nullptr && test(*tensor)) return tensor;
    const auto* list = value.get<List>();
    const Tensor* inside = list == nullptr ? nullptr : find_tensor(list->items, test);
    if (inside != nullptr) return inside;
  }
  return nullptr;
}

bool holds_complex(const Value& value) {
  if (const auto* tensor = value.get<Tensor>()) return is_complex(tensor->dtype());
  if (const auto* scalar = value.get<Scalar>()) return scalar->is_complex();
  if (const auto* dtype = value.get<DType>()) return is_complex(*dtype);
  if (const auto* array = value.get<Array>()) return is_complex(array->values.dtype());
  if (const auto* strings = value.get<Strings>()) return strings->natural && is_complex(*strings->natural);
  const auto* list = value.get<List>();
  return list != nullptr && std::any_of(list->items.begin(), list->items.end(), holds_complex);
}

Value parts(std::vector<std::string> names, const Tensors& tensors) {
  return List{{tensors.begin(), tensors.end()}, std::move(names)};
}

}  // namespace qt::ops
