// A working number with 15 more bits than Quad and an exponent that cannot overflow. It is finite,
// and each operation is within 2^-127 of its largest operand or result. A short calculation made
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
  [[gnu::always_inline]] explicit Wide(Quad value) : negative_(value.is_negative()) {
    if (value.is_zero()) return;
    const Quad::Parts parts = value.parts();
    significand_ = parts.significand << 15;
    exponent_ = parts.exponent;
  }

  // significand * 2^(exponent - 127), where the significand's top bit is set.
  static Wide normal(bool negative, Uint128 significand, int exponent) {
    Wide result;
    result.significand_ = significand;
    result.exponent_ = exponent;
    result.negative_ = negative;
    return result;
  }

  Quad rounded() const { return Quad::round(negative_, significand_, exponent_ - 127); }
  // Good to 2^-52, for choosing table entries and first guesses.
  double estimate() const {
    const double magnitude = std::ldexp(static_cast<double>(static_cast<int64_t>(significand_ >> 65)), exponent_ - 62);
    return negative_ ? -magnitude : magnitude;
  }

  bool is_zero() const { return significand_ == 0; }
  bool is_negative() const { return negative_; }
  Uint128 significand() const { return significand_; }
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
    return a.exponent_ < b.exponent_ + int{a.significand_ < b.significand_};
  }

  friend Wide operator+(const Wide& a, const Wide& b) { return sum(a, b, b.negative_); }
  friend Wide operator-(const Wide& a, const Wide& b) { return sum(a, b, !b.negative_); }
  friend Wide operator*(const Wide& a, const Wide& b) {
    const bool negative = a.negative_ != b.negative_;
    if (a.is_zero() || b.is_zero()) return Wide().with_sign(negative);
    const auto [high, low] = multiply_full(a.significand_, b.significand_);
    const bool is_full = high >> 127 != 0;
    return normal(negative, choose(is_full, high, high << 1 | low >> 127), a.exponent_ + b.exponent_ + int{is_full});
  }
  // The divisor must not be zero.
  friend Wide operator/(const Wide& a, const Wide& b) {
    const bool negative = a.negative_ != b.negative_;
    if (a.is_zero()) return a.with_sign(negative);
    const bool whole = a.significand_ >= b.significand_;
    const Uint128 fraction = divide_fraction(a.significand_ - (b.significand_ & mask_if(whole)), b.significand_);
    return carried(negative, whole, fraction, a.exponent_ - b.exponent_ - 1);
  }

 private:
  static constexpr int kZeroExponent = -(1 << 28);

  // As normal(), with one more bit above the significand.
  static Wide carried(bool negative, bool carry, Uint128 significand, int exponent) {
    return normal(negative, choose(carry, significand >> 1 | Uint128{1} << 127, significand), exponent + int{carry});
  }

  static Wide sum(const Wide& a, const Wide& b, bool b_negative) {
    const bool swapped = smaller_magnitude(a, b);
    const Uint128 large = choose(swapped, b.significand_, a.significand_);
    const bool negative = (swapped & b_negative) | (!swapped & a.negative_);
    const int exponent = std::max(a.exponent_, b.exponent_);
    const int gap = std::abs(a.exponent_ - b.exponent_);
    if (gap >= 128) return normal(negative, large, exponent);
    const Uint128 aligned = (large ^ a.significand_ ^ b.significand_) >> gap;
    if (a.negative_ != b_negative) return {negative && large != aligned, large - aligned, exponent - 127};
    return carried(negative, large + aligned < aligned, large + aligned, exponent);
  }

  Uint128 significand_ = 0;  // The top bit is set, unless the value is zero.
  int exponent_ = kZeroExponent;
  bool negative_ = false;
};

// For x >= 0, within 2^-126. It is in math_roots.cpp.
Wide square_root(Wide x);

}  // namespace qt
