// The last step of every quad sum: from a long integer to the nearest Quad.
#pragma once

#include <optional>

#include "number/quad.h"
#include "number/wide.h"

namespace qt::cpu {

// magnitude * 2^exponent. If bits were dropped, the magnitude has at least kLeastBits, and its last one is sticky: it
// is set, to stand for whatever lay below it.
struct LongSum {
  // The highest bit that a magnitude may have, which leaves room to add an error to it.
  static constexpr int kTopPlace = 126;
  static constexpr int kLeastBits = 120;

  Uint128 magnitude = 0;
  int exponent = 0;
  bool negative = false;

  // From the top of a longer number: (high * 2^64 + low) * 2^exponent, plus a little if `sticky`.
  static LongSum from_words(bool negative, Uint128 high, uint64_t low, bool sticky, int exponent) {
    // How many bits of `low` fit. It is -1 if `high` itself is a bit too long.
    const int room = high == 0 ? 64 : std::min(64, leading_zeros(high) - (127 - kTopPlace));
    if (room < 0) return {shift_right_sticky(high, 1) | (low != 0 || sticky ? 1 : 0), exponent + 64 + 1, negative};
    return {high << room | shift_right_sticky(low, 64 - room) | (sticky ? 1 : 0), exponent + 64 - room, negative};
  }

  Quad rounded() const { return Quad::round(negative, magnitude, exponent); }
  Wide widened() const { return {negative, magnitude, exponent}; }

  // The rounded value, if all values within 2^error_exponent of this one round to it.
  std::optional<Quad> settled(int error_exponent) const {
    const int gap = error_exponent - exponent;
    if (gap > kLeastBits) return std::nullopt;  // So large an error settles nothing, and might overflow.
    const Uint128 error = (Uint128{1} << std::max(gap, 0)) + 1;  // The sticky bit is worth one more.
    if (magnitude <= error) return std::nullopt;
    const Quad lower = Quad::round(negative, magnitude - error, exponent);
    if (lower.bits() != Quad::round(negative, magnitude + error, exponent).bits()) return std::nullopt;
    return lower;
  }
};

}  // namespace qt::cpu
