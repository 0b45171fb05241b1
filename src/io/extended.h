// The x87 80-bit format, as NumPy stores it on x86: a 64-bit significand with its leading bit, the
// sign and exponent of binary128, and six bytes of padding. A Quad serves to carry those 16 bytes.
#pragma once

#include "number/quad.h"

namespace qt::io {

// The hardware sets the leading bit exactly when the exponent is not zero.
inline bool is_valid_extended(Quad bytes) {
  return (low_word(bytes.bits()) >> 63 != 0) == ((high_word(bytes.bits()) & Quad::kMaxBiased) != 0);
}

// Exact.
inline Quad from_extended(Quad bytes) {
  const Uint128 fraction = bytes.bits() & low_bits(63);
  return Quad::from_bits(Uint128{high_word(bytes.bits()) & 0xffff} << Quad::kFractionBits |
                         fraction << (Quad::kFractionBits - 63));
}

// Rounds to the nearest, with ties to even. A carry runs on into the exponent.
inline Quad to_extended(Quad x) {
  constexpr int dropped = Quad::kFractionBits - 63;
  const Uint128 magnitude = (x.is_nan() ? Quad::nan() : x).magnitude_bits();
  const Uint128 kept = (magnitude + low_bits(dropped - 1) + (magnitude >> dropped & 1)) >> dropped;
  const uint64_t exponent = low_word(kept >> 63);
  const uint64_t significand = low_word(kept & low_bits(63)) | uint64_t{exponent != 0} << 63;
  return Quad::from_bits(join_words(exponent | uint64_t{x.is_negative()} << 15, significand));
}

}  // namespace qt::io
