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

// The names of those types, in declarations. A type that is not listed does not compile as a parameter.
template <class T>
constexpr std::string_view type_name(T* /*type*/) = delete;
constexpr std::string_view type_name(Tensor* /*type*/) { return "Tensor"; }
constexpr std::string_view type_name(Operand* /*type*/) { return "Operand"; }
constexpr std::string_view type_name(Tensors* /*type*/) { return "Tensors"; }
constexpr std::string_view type_name(Indices* /*type*/) { return "Indices"; }
constexpr std::string_view type_name(Mask* /*type*/) { return "Mask"; }
constexpr std::string_view type_name(Scalar* /*type*/) { return "Scalar"; }
constexpr std::string_view type_name(Shape* /*type*/) { return "Shape"; }
constexpr std::string_view type_name(DType* /*type*/) { return "DType"; }
constexpr std::string_view type_name(int64_t* /*type*/) { return "int"; }
constexpr std::string_view type_name(bool* /*type*/) { return "bool"; }
constexpr std::string_view type_name(std::string* /*type*/) { return "string"; }
class Argument;
constexpr std::string_view type_name(Argument* /*type*/) { return "any"; }
struct Out;
constexpr std::string_view type_name(Out* /*type*/) { return ""; }

struct TypeName {
  std::string_view name;
  bool takes_none;
};
template <class T>
inline constexpr TypeName kTypeName{type_name(static_cast<T*>(nullptr)), std::is_same_v<T, Argument>};
template <class T>
inline constexpr TypeName kTypeName<std::optional<T>>{kTypeName<T>.name, true};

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
