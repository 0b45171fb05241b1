// A working number with 15 more bits than Quad and an exponent that cannot overflow. It is finite,
// and each operation is within 2^-126 of its largest operand or result. A short calculation made
// in Wide and rounded once is therefore barely more than half an ulp from the true Quad.
#pragma once

#include <cmath>

#include "number/quad.h"

namespace qt {

class Wide {
 public:
  Wide() = default;
  // significand * 2^exponent.
  Wide(bool negative, Uint128 significand, int exponent) : negative_(negative) {
    if (significand == 0) return;
    const int shift = leading_zeros(significand);
    significand_ = significand << shift;
    exponent_ = exponent + 127 - shift;
  }
  Wide(int value) : Wide(value < 0, value < 0 ? -Int128{value} : Int128{value}, 0) {}
  // The value must be finite.
  explicit Wide(Quad value) : negative_(value.is_negative()) {
    if (value.is_zero()) return;
    const Quad::Parts parts = value.parts();
    significand_ = parts.significand << 15;
    exponent_ = parts.exponent;
  }

  Quad rounded() const { return Quad::round(negative_, significand_, exponent_ - 127); }
  // Good to 2^-52, for choosing table entries and first guesses.
  double estimate() const {
    const double magnitude = std::ldexp(static_cast<double>(static_cast<int64_t>(significand_ >> 65)), exponent_ - 62);
    return negative_ ? -magnitude : magnitude;
  }

  bool is_zero() const { return significand_ == 0; }
  bool is_negative() const { return negative_; }
  // floor(log2 |x|).
  int exponent() const { return exponent_; }
  // floor(|x| * 2^fraction_bits), which must fit.
  Uint128 fixed_point(int fraction_bits) const {
    const int shift = 127 - exponent_ - fraction_bits;
    return shift >= 128 ? 0 : significand_ >> shift;
  }

  Wide scaled(int power_of_two) const {
    Wide result = *this;
    if (!is_zero()) result.exponent_ += power_of_two;
    return result;
  }
  Wide with_sign(bool negative) const {
    Wide result = *this;
    result.negative_ = negative;
    return result;
  }
  Wide operator-() const { return with_sign(!negative_); }

  static bool smaller_magnitude(const Wide& a, const Wide& b) {
    return a.exponent_ < b.exponent_ || (a.exponent_ == b.exponent_ && a.significand_ < b.significand_);
  }

  friend Wide operator+(Wide a, Wide b) {
    if (smaller_magnitude(a, b)) std::swap(a, b);
    const int gap = a.exponent_ - b.exponent_;
    if (gap >= 128) return a;
    const Uint128 aligned = b.significand_ >> gap;
    if (a.negative_ != b.negative_) {
      return {a.negative_ && a.significand_ != aligned, a.significand_ - aligned, a.exponent_ - 127};
    }
    a.significand_ += aligned;
    if (a.significand_ < aligned) {
      a.significand_ = a.significand_ >> 1 | Uint128{1} << 127;
      ++a.exponent_;
    }
    return a;
  }
  friend Wide operator-(Wide a, Wide b) { return a + -b; }
  friend Wide operator*(Wide a, Wide b) {
    return {a.negative_ != b.negative_, multiply_full(a.significand_, b.significand_).high,
            a.exponent_ + b.exponent_ - 126};
  }
  // The divisor must not be zero.
  friend Wide operator/(Wide a, Wide b) {
    return {a.negative_ != b.negative_, divide_fraction(a.significand_ >> 1, b.significand_),
            a.exponent_ - b.exponent_ - 127};
  }

 private:
  static constexpr int kZeroExponent = -(1 << 28);

  Uint128 significand_ = 0;  // The top bit is set, unless the value is zero.
  int exponent_ = kZeroExponent;
  bool negative_ = false;
};

// For x >= 0. Two Newton steps on the reciprocal root take a double's 52 bits past 128.
inline Wide square_root(Wide x) {
  if (x.is_zero()) return x;
  const int half = x.exponent() / 2;
  const Wide reduced = x.scaled(-2 * half);
  Wide inverse(Quad(1 / std::sqrt(reduced.estimate())));
  inverse = inverse + (inverse * (1 - reduced * inverse * inverse)).scaled(-1);
  const Wide root = reduced * inverse;
  return (root + (inverse * (reduced - root * root)).scaled(-1)).scaled(half);
}

}  // namespace qt
