// The roots of unity, which are the only constants of a Fourier transform.
#pragma once

#include <vector>

#include "cpu/fourier/long_fixed.h"

namespace qt::cpu {

// Each is the product of two entries from tables of about sqrt(order), and is within 2^7 sqrt(order) units.
class RootsOfUnity {
 public:
  explicit RootsOfUnity(int64_t order);
  // exp(-2 pi i power / order), for 0 <= power < order.
  Complex<LongFixed> operator()(int64_t power) const { return coarse_[power >> shift_] * fine_[power & mask()]; }

 private:
  int64_t mask() const { return (int64_t{1} << shift_) - 1; }

  int shift_;
  std::vector<Complex<LongFixed>> fine_;
  std::vector<Complex<LongFixed>> coarse_;
};

// The least power of two that is at least the count, as its exponent.
inline int bits_for(int64_t count) { return count <= 1 ? 0 : 64 - __builtin_clzll(count - 1); }

}  // namespace qt::cpu
