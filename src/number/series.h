// A truncated power series of a small argument, summed in 128-bit fixed point.
#pragma once

#include <array>

#include "number/wide.h"

namespace qt {

template <int Terms>
class Series {
 public:
  // coefficient(n) is in (0, 2), and coefficient(0) is at least 1/3.
  template <class F>
  explicit Series(const F& coefficient) {
    for (int n = 0; n < Terms; ++n) coefficients_[n] = coefficient(n).fixed_point(127);
  }

  // The argument is small enough that every partial sum stays in (0, 2).
  Wide operator()(Wide x) const {
    const Uint128 magnitude = x.fixed_point(128);
    const Uint128 flip = x.is_negative() ? ~Uint128{0} : 0;
    Uint128 sum = coefficients_[Terms - 1];
    for (int n = Terms - 2; n >= 0; --n) sum = coefficients_[n] + ((multiply_full(sum, magnitude).high ^ flip) - flip);
    return {false, sum, -127};
  }

 private:
  std::array<Uint128, Terms> coefficients_{};
};

// For n <= 34.
inline Wide inverse_factorial(int n) {
  Uint128 factorial = 1;
  for (int i = 2; i <= n; ++i) factorial *= i;
  return 1 / Wide(false, factorial, 0);
}

}  // namespace qt
