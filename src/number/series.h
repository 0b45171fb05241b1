// A truncated power series of a small argument, summed in 128-bit fixed point.
#pragma once

#include <array>

#include "number/wide.h"

namespace qt {

// An error in a late term is damped by the powers of the argument. So only the first LongSteps of Horner's steps
// multiply all the words, and each of the others multiplies one, with an error of 2^-64 (coefficient + argument).
template <int Terms, int LongSteps = Terms>
class Series {
 public:
  // coefficient(n) is in (0, 2), and coefficient(0) is at least 1/3.
  template <class F>
  explicit Series(const F& coefficient) {
    for (int n = 0; n < Terms; ++n) coefficients_[n] = coefficient(n).fixed_point(127);
  }

  // The argument is small enough that every partial sum stays in (0, 2). If it is under 2^-6, rounding adds less than
  // 1.2 * 2^-127 to the error of the first coefficient.
  Wide operator()(Wide x) const {
    const Uint128 magnitude = x.fixed_point(128);
    const Uint128 flip = mask_if(x.is_negative());
    Uint128 sum = coefficients_[Terms - 1];
    for (int n = Terms - 2; n >= LongSteps; --n) sum = coefficients_[n] + (short_product(sum, magnitude) ^ flip);
    for (int n = std::min(Terms - 1, LongSteps) - 1; n >= 0; --n) {
      sum = coefficients_[n] + ((multiply_full(sum, magnitude).high ^ flip) - flip);
    }
    return {false, sum, -127};
  }

  // In units of 2^-127, at Sign * magnitude * 2^-128. Rounding adds less than 5 units.
  template <int Sign>
  [[gnu::always_inline]] Uint128 at(Uint128 magnitude) const {
    Uint128 sum = coefficients_[Terms - 1];
#pragma GCC unroll 16
    for (int n = Terms - 2; n >= 0; --n) {
      const Uint128 product = n >= LongSteps ? short_product(sum, magnitude) : multiply_high(sum, magnitude);
      sum = Sign < 0 ? coefficients_[n] - product : coefficients_[n] + product;
    }
    return sum;
  }

 private:
  static Uint128 short_product(Uint128 a, Uint128 b) { return Uint128{high_word(a)} * high_word(b); }

  std::array<Uint128, Terms> coefficients_{};
};

// For n <= 34.
inline Wide inverse_factorial(int n) {
  Uint128 factorial = 1;
  for (int i = 2; i <= n; ++i) factorial *= i;
  return 1 / Wide(false, factorial, 0);
}

}  // namespace qt
