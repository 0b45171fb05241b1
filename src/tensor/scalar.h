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
  Scalar(Complex<Quad> value) : value_(value.re), imaginary_(value.im), category_(Category::complex) {}
  Scalar(const char*) = delete;

  // It refuses a complex number, so that none is taken for its real part.
  Quad value() const {
    if (is_complex()) refuse_complex();
    return value_;
  }
  Complex<Quad> complex_value() const { return {value_, imaginary_}; }
  Category category() const { return category_; }
  bool is_floating() const { return category_ == Category::floating; }
  bool is_complex() const { return category_ == Category::complex; }
  // Whether int64 holds it exactly.
  bool is_whole() const { return !is_complex() && Quad(static_cast<int64_t>(value_)) == value_; }
  // The dtype of a tensor made from it, when none is asked for.
  DType natural_dtype() const {
    if (is_complex()) return complex_dtype(default_dtype());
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
    if constexpr (kIsComplex<T>) {
      return convert<T>(complex_value());
    } else {
      return convert<T>(value());
    }
  }

 private:
  [[noreturn]] void refuse_complex() const;

  Quad value_;
  Quad imaginary_ = 0;
  Category category_;
};

void describe(std::string& out, const Scalar& value);

}  // namespace qt
