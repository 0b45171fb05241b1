// What the host passes to an op, and gets back.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "runtime/function_ref.h"
#include "tensor/tensor.h"

namespace qt::ops {

struct Value;

// A vector or array of the host. In an argument, `values` may borrow the host's memory.
struct Array {
  Tensor values;
  // The dtype that it takes when none is asked for. A vector of real or complex numbers has none, and takes the
  // default.
  std::optional<DType> natural;
  // An integer or logical array with NA is held in a floating dtype.
  bool has_missing = false;
};

// Strings, in column order.
struct Strings {
  std::vector<std::string> items;
  Shape shape;
  std::optional<DType> natural;
};

inline Strings vector_of(std::vector<std::string> items) {
  const Shape shape{length(items)};
  return {std::move(items), shape, {}};
}

struct List {
  std::vector<Value> items;
  std::vector<std::string> names;  // None, or one for each item.
};

// A shape, which the host gives a class of its own.
struct Size {
  Shape shape;
};

// A tensor that the host should accept as a condition if it has one element, even if it is not bool.
struct Truth {
  Tensor tensor;
};

// A function of the host.
class Callback {
 public:
  virtual ~Callback() = default;
  virtual Value call(const std::vector<Value>& arguments) const = 0;
};

struct Value {
  Value() = default;
  Value(Tensor tensor);  // An undefined one is none.
  Value(const Tensors& tensors);
  Value(Scalar scalar) : content(scalar) {}
  Value(bool flag) : content(Scalar(flag)) {}
  Value(int64_t number) : content(Scalar(number)) {}
  Value(DType dtype) : content(dtype) {}
  Value(std::string string);
  Value(const char*) = delete;
  Value(Array array) : content(std::move(array)) {}
  Value(Strings strings) : content(std::move(strings)) {}
  Value(List list) : content(std::move(list)) {}
  Value(Size size) : content(std::move(size)) {}
  Value(Truth truth) : content(std::move(truth)) {}
  Value(std::shared_ptr<Callback> callback) : content(std::move(callback)) {}
  Value(const Value&);
  Value(Value&&) noexcept;
  Value& operator=(const Value&);
  Value& operator=(Value&&) noexcept;
  ~Value();

  bool is_none() const { return content.index() == 0; }
  // Null if it holds something else.
  template <class T>
  const T* get() const {
    return std::get_if<T>(&content);
  }

  std::variant<std::monostate, Tensor, Scalar, DType, Array, Strings, List, Size, Truth, std::shared_ptr<Callback>>
      content;
};

// Roughly what a small tensor or vector in a list takes, here and in the host together.
constexpr int64_t kBytesPerItem = 512;

// "a list", "2.5", "a tensor of dtype float32 and shape [2]".
void describe(std::string& out, const Value& value);

// The first tensor that passes the test, among the values or in their lists. Null if there is none.
const Tensor* find_tensor(const std::vector<Value>& values, FunctionRef<bool(const Tensor&)> test);

// Whether it is a complex number, tensor, array or dtype, or a list that has one.
bool holds_complex(const Value& value);

// A result with named parts.
Value parts(std::vector<std::string> names, const Tensors& tensors);

}  // namespace qt::ops
