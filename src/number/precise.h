// A working number of 512 bits, with the members of Wide, so that one formula serves both. Each operation is within
// 2^-500 of its largest operand or result. It decides the roundings that Wide cannot, and computes the tables.
#pragma once

#include <array>

#include "number/wide.h"

namespace qt {

class Precise {
 public:
  static constexpr int kWords = 8;
  static constexpr int kBits = 64 * kWords;

  Precise() = default;
  // A whole number of `count` words, the least significant first, times 2^exponent.
  Precise(bool negative, const uint64_t* words, int count, int exponent);
  explicit Precise(Wide value);
  explicit Precise(Quad value) : Precise(Wide(value)) {}
  Precise(int value) : Precise(Wide(value)) {}

  // A value within 2^-480 of a midpoint between two quads, relatively, is taken to be that midpoint.
  Quad rounded() const;
  // Truncates.
  Wide wide() const { return {negative_, join_words(words_[kWords - 1], words_[kWords - 2]), exponent_ - 127}; }
  // The last 64 bits of floor(|x| * 2^fraction_bits).
  uint64_t word(int fraction_bits) const;

  bool is_zero() const { return words_.back() == 0; }
  bool is_negative() const { return negative_; }
  int exponent() const { return exponent_; }

  Precise scaled(int power_of_two) const {
    Precise result = *this;
    if (!is_zero()) result.exponent_ += power_of_two;
    return result;
  }
  Precise with_sign(bool negative) const {
    Precise result = *this;
    result.negative_ = negative;
    return result;
  }
  Precise operator-() const { return with_sign(!negative_); }

  friend Precise operator+(const Precise& a, const Precise& b);
  friend Precise operator-(const Precise& a, const Precise& b) { return a + -b; }
  friend Precise operator*(const Precise& a, const Precise& b);
  friend Precise operator/(const Precise& a, const Precise& b);
  // For a positive divisor.
  friend Precise operator/(const Precise& a, int divisor);

 private:
  std::array<uint64_t, kWords> words_{};  // The top bit of the last is set, unless the value is zero.
  int exponent_ = Wide().exponent();
  bool negative_ = false;
};

Precise square_root(const Precise& x);

namespace math {

// These are in math_precise.cpp. They are within 2^-497, relatively, but for the exponentials of a large x, which
// lose as many bits as its whole part has.

const Precise& precise_pi();
const Precise& precise_ln2();

Precise exp(const Precise& x);
Precise expm1(const Precise& x);
Precise log(const Precise& x);
Precise log1p(const Precise& x);

// x + square * x / 3 + square^2 * x / 5 + ..., which is atanh(x) if the square is x^2, and atan(x) if it is -x^2.
Precise odd_series(const Precise& x, const Precise& square);

// 1 - cos(x), for |x| < 2.
Precise versine(const Precise& x);

// An angle as quarter turns, plus a rest of at most pi / 4.
struct Quarters {
  uint64_t count;
  Precise rest;
};
// For x >= 0, in the range of a Quad.
Quarters in_quarters(Wide x);

}  // namespace math
}  // namespace qt
