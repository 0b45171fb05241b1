// The arguments of one call, and their conversion to the types of an op's parameters.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/value.h"

namespace qt::ops {

// Parameter types, beside Tensor, Operand, Tensors, Scalar, Shape, DType, int64_t, bool,
// std::string, std::optional of any of them for NULL, and Argument for an op that looks for itself.

// An int64 tensor of indices, from any integer dtype or from whole numbers.
struct Indices : Tensor {};
// A bool tensor, from bool or uint8.
struct Mask : Tensor {};

struct Arguments {
  std::vector<Value> values;
  std::vector<std::string_view> names;
};

class Argument {
 public:
  Argument(const Arguments& call, size_t index) : Argument(call, call.values[index], call.names[index]) {}

  const Value& value() const { return *value_; }
  // An item of a list, as an argument of the same call.
  Argument item(const Value& part) const { return {*call_, part, name_}; }

  template <class T>
  T as() const {
    return read(Tag<T>{});
  }

  [[noreturn]] void reject(std::string_view wanted) const;

 private:
  template <class T>
  struct Tag {};

  Argument(const Arguments& call, const Value& value, std::string_view name)
      : call_(&call), value_(&value), name_(name) {}

  Tensor read(Tag<Tensor> tag) const;
  Operand read(Tag<Operand> tag) const;
  Tensors read(Tag<Tensors> tag) const;
  Indices read(Tag<Indices> tag) const;
  Mask read(Tag<Mask> tag) const;
  Scalar read(Tag<Scalar> tag) const;
  Shape read(Tag<Shape> tag) const;
  DType read(Tag<DType> tag) const;
  int64_t read(Tag<int64_t> tag) const;
  bool read(Tag<bool> tag) const;
  std::string read(Tag<std::string> tag) const;
  Argument read(Tag<Argument> /*tag*/) const { return *this; }
  template <class T>
  std::optional<T> read(Tag<std::optional<T>> /*tag*/) const {
    if (value_->is_none()) return std::nullopt;
    return as<T>();
  }

  void require_data() const;
  // The promoted dtype of the call's tensors, which its literals are read beside.
  std::optional<DType> peer_dtype() const;
  Operand operand_beside(std::optional<DType> peer) const;

  const Arguments* call_;
  const Value* value_;
  std::string_view name_;
};

}  // namespace qt::ops
