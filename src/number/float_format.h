// The sizes of an IEEE binary format.
#pragma once

#include "number/quad.h"

namespace qt {

struct FloatFormat {
  int precision;     // Bits of the significand, the leading one included.
  int max_exponent;  // The smallest normal exponent is 1 - max_exponent.

  Quad epsilon() const { return Quad::round(false, 1, 1 - precision); }
  Quad smallest_normal() const { return Quad::round(false, 1, 1 - max_exponent); }
  Quad largest() const { return Quad::round(false, low_bits(precision), max_exponent + 1 - precision); }
};

constexpr FloatFormat kBinary128{Quad::kPrecision, Quad::kBias};

}  // namespace qt
