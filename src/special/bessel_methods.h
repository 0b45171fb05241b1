// The methods behind bessel(), for an order of at least 0 and x > 0. Each stops at a relative error of 2^-bits.
#pragma once

#include "special/working.h"

namespace qt::special::cylinder {

struct Pair {
  Wide j;
  Wide y;
};

// bessel_small.cpp. These take time in proportion to the order, and the power series in proportion to x.

// I by its power series, or J if the terms alternate.
Wide power_series(Wide order, Wide x, bool alternating, int bits);
// exp(x) K.
Wide scaled_k_of_low_order(Wide order, Wide x, int bits);
// For x of at most 4.
Wide y_near_zero(Wide order, Wide x, int bits);
// For x over 4, in time that is also in proportion to x.
Pair by_continued_fractions(Wide order, Wide x, int bits);

// bessel_large.cpp.

// Whether Debye's expansions reach the precision: for I and K, and for J and Y.
bool is_far_from_origin(Wide order, Wide x, int bits);
bool is_far_from_turning_point(Wide order, Wide x, int bits);
// exp(shift - x) I, or exp(x - shift) K.
Wide modified_by_debye(Wide order, Wide x, bool second_kind, Wide shift, int bits);
// Here x must be a Quad, whose whole turns can be taken away exactly.
Pair by_debye(Wide order, Wide x, int bits);
// J or Y where Debye's expansions do not serve, for an order of at least 500.
Wide near_turning_point(Wide order, Wide x, bool second_kind, int bits);

}  // namespace qt::special::cylinder
