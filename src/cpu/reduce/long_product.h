// A product with an exponent of its own, so that it overflows or underflows only if the whole does.
#pragma once

#include <algorithm>

#include "number/complex_arithmetic.h"

namespace qt::cpu {

template <class T>
constexpr T smallest_normal() {
  if constexpr (std::is_same_v<T, Quad>) {
    return Quad::from_bits(Uint128{1} << Quad::kFractionBits);
  } else {
    return std::numeric_limits<T>::min();
  }
}

// The type that products of T are carried in: floats multiply in double.
template <class T>
using Carried =
    std::conditional_t<std::is_same_v<RealOf<T>, float>, std::conditional_t<kIsComplex<T>, Complex<double>, double>, T>;

// Whether it is finite, and large enough to have all its digits.
template <class T>
bool is_normal(T x) {
  return math::larger_part(x) >= smallest_normal<RealOf<T>>() && math::isfinite(x);
}

template <class T>
class LongProduct {
 public:
  LongProduct(T value = T(1)) : fraction_(value) {}

  LongProduct operator*(const LongProduct& other) const {
    return combined(other, 1, [](T a, T b) {
      if constexpr (kIsComplex<T>) {
        return math::product(a, b);
      } else {
        return a * b;
      }
    });
  }
  LongProduct operator/(const LongProduct& other) const {
    return combined(other, -1, [](T a, T b) { return a / b; });
  }
  T value() const {
    constexpr int64_t past_every_range = 1 << 20;
    if (exponent_ == 0) return fraction_;
    return math::ldexp(fraction_, static_cast<int>(std::clamp(exponent_, -past_every_range, past_every_range)));
  }

 private:
  LongProduct(T fraction, int64_t exponent) : fraction_(fraction), exponent_(exponent) {}

  template <class F>
  LongProduct combined(const LongProduct& other, int power, const F& f) const {
    const T plain = f(fraction_, other.fraction_);
    if (is_normal(plain)) return {plain, exponent_ + power * other.exponent_};
    const LongProduct a = normalized();
    const LongProduct b = other.normalized();
    return {f(a.fraction_, b.fraction_), a.exponent_ + power * b.exponent_};
  }

  LongProduct normalized() const {
    if (fraction_ == T{} || !math::isfinite(fraction_)) return *this;
    const int shift = math::ilogb(math::larger_part(fraction_));
    return {math::ldexp(fraction_, -shift), exponent_ + shift};
  }

  T fraction_;
  int64_t exponent_ = 0;
};

}  // namespace qt::cpu
