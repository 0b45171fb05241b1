// Between R's doubles and quads. NA is a NaN of its own in both.
#pragma once

#include "number/quad.h"

namespace qt::bridge {

// R marks NA by this number in the low word of a NaN.
constexpr Quad kMissing = Quad::from_bits(Quad::nan().bits() | 1954);
inline bool is_missing(Quad x) { return x.magnitude_bits() == kMissing.bits(); }
// A NaN that comes of an NA is NA.
inline Quad or_missing(Quad result, Quad a, Quad b) {
  return result.is_nan() && (is_missing(a) || is_missing(b)) ? kMissing : result;
}

double nearest_double(Quad x);
// The binary number that it is.
Quad binary_value(double x);
// What was typed: the decimal of at most 12 digits that reads as this double, if there is one. A power of two, and any
// other double, is the binary number that it is. It is for the main thread.
Quad typed_value(double x);
// Whether a double can stand for it without loss.
inline bool is_typed(Quad x) { return x.is_nan() || typed_value(nearest_double(x)) == x; }

}  // namespace qt::bridge
