// One number of any dtype. A Quad holds every int64 and every float exactly.
#pragma once

#include <string>

#include "number/convert.h"
#include "tensor/dtype.h"

namespace qt {

class Scalar {
 public:
  Scalar(bool value) : value_(value ? 1 : 0), category_(Category::boolean) {}
  Scalar(int value) : value_(value), category_(Category::integer) {}
  Scalar(int64_t value) : value_(value), category_(Category::integer) {}
  Scalar(double value) : value_(value), category_(Category::floating) {}
  Scalar(Quad value) : value_(value), category_(Category::floating) {}
  Scalar(const char*) = delete;

  Quad value() const { return value_; }
  Category category() const { return category_; }
  bool is_floating() const { return category_ == Category::floating; }
  // Whether int64 holds it exactly.
  bool is_whole() const { return Quad(static_cast<int64_t>(value_)) == value_; }
  // The dtype of a tensor made from it, when none is asked for.
  DType natural_dtype() const {
    if (is_floating()) return default_dtype();
    return category_ == Category::boolean ? DType::boolean : DType::int64;
  }
  // Whether storing it would do no more than round or truncate.
  bool fits(DType dtype) const {
    if (qt::category(dtype) != Category::integer) return true;
    const IntegerRange range = integer_range(dtype);
    return value_ > Quad(range.lowest) - 1 && value_ < Quad(range.highest) + 1;
  }

  template <class T>
  T to() const {
    return convert<T>(value_);
  }

 private:
  Quad value_;
  Category category_;
};

void describe(std::string& out, const Scalar& value);

}  // namespace qt
