// The two 16-bit floats. They only store: arithmetic widens them to float.
#pragma once

#include <cstdint>

#include "number/bits.h"

namespace qt {

struct Float16 {
  static constexpr int kExponentBits = 5;
  static constexpr int kFractionBits = 10;
  uint16_t bits;

  static Float16 nearest(float value) {
    const auto raw = bit_cast<uint32_t>(value);
    const uint32_t magnitude = raw & 0x7fffffff;
    uint32_t result = 0;
    if (magnitude >= bit_cast<uint32_t>(0x1p16F)) {
      result = magnitude > 0x7f800000 ? 0x7e00 : 0x7c00;
    } else if (magnitude < bit_cast<uint32_t>(0x1p-14F)) {
      // Floats near 0.5 are 2^-24 apart, as subnormal halves are, so the addition does the rounding.
      result = bit_cast<uint32_t>(bit_cast<float>(magnitude) + 0.5F) - bit_cast<uint32_t>(0.5F);
    } else {
      result = (magnitude - kRebias + 0xfff + (magnitude >> 13 & 1)) >> 13;
    }
    return {static_cast<uint16_t>(result | (raw >> 16 & 0x8000))};
  }

  float widened() const {
    const uint32_t magnitude = bits & 0x7fffU;
    uint32_t result = (magnitude << 13) + kRebias;
    if (magnitude >= 0x7c00) result += kRebias;
    if (magnitude < 0x400) result = bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
    return bit_cast<float>(result | (bits & 0x8000U) << 16);
  }

 private:
  static constexpr uint32_t kRebias = (127 - 15) << 23;
};

struct BFloat16 {
  static constexpr int kExponentBits = 8;
  static constexpr int kFractionBits = 7;
  uint16_t bits;

  static BFloat16 nearest(float value) {
    const auto raw = bit_cast<uint32_t>(value);
    if ((raw & 0x7fffffff) > 0x7f800000) return {0x7fc0};
    return {static_cast<uint16_t>((raw + 0x7fff + (raw >> 16 & 1)) >> 16)};
  }

  float widened() const { return bit_cast<float>(uint32_t{bits} << 16); }
};

}  // namespace qt
