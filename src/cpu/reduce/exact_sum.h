// Sums of quads, and of their products, with no rounding until the end (Kulisch's accumulator).
#pragma once

#include <cstdint>

#include "number/quad.h"

namespace qt::cpu {

class ExactSum {
 public:
  // Cells are zeroed when first touched, so that a short sum does not pay for all of them.
  ExactSum() {}  // NOLINT(modernize-use-equals-default): that would let value-initialisation zero them.

  void add(Quad x) { add_product(x, 1); }
  void add_product(Quad a, Quad b) {
    const bool negative = a.is_negative() != b.is_negative();
    any_positive_ = any_positive_ || !negative;
    any_term_ = true;
    if (!a.is_finite() || !b.is_finite()) {
      non_finite_ += a * b;
      return;
    }
    // Subnormals have the exponent of the smallest normal number, and no leading bit.
    const auto significand = [](Quad x) {
      return (x.bits() & low_bits(Quad::kFractionBits)) | Uint128{x.biased_exponent() != 0} << Quad::kFractionBits;
    };
    const Uint128 x = significand(a);
    const Uint128 y = significand(b);
    if (x == 0 || y == 0) return;
    const int position = std::max(a.biased_exponent(), 1) + std::max(b.biased_exponent(), 1);
    const int cell = position / 64;
    if (cell < begin_ || cell + kTermCells > end_) reach(cell, cell + kTermCells);
    const int shift = position % 64;
    const Uint256 product = multiply_full(x, y);
    const uint64_t words[] = {low_word(product.low), high_word(product.low), low_word(product.high),
                              high_word(product.high)};
    const Int128 flip = negative ? -1 : 0;
    uint64_t carried = 0;
#pragma GCC unroll 4
    for (int i = 0; i < 4; ++i) {
      cells_[cell + i] += (Int128{words[i] << shift | carried} ^ flip) - flip;
      carried = words[i] >> 1 >> (63 - shift);
    }
    cells_[cell + 4] += (Int128{carried} ^ flip) - flip;
  }

  void add(const ExactSum& other);
  bool is_nan() const { return non_finite_.is_nan(); }
  Quad rounded() const;

 private:
  static constexpr int kTermCells = 5;
  static constexpr int kCells = 2 * Quad::kMaxBiased / 64 + kTermCells + 1;
  static constexpr int kLowestExponent = -2 * (Quad::kBias + Quad::kFractionBits);

  void reach(int begin, int end);

  // Cell i has weight 2^(64 i + kLowestExponent). Its upper half gathers carries, for 2^63 terms.
  Int128 cells_[kCells];
  int begin_ = 0;
  int end_ = 0;
  Quad non_finite_ = Quad::zero();
  bool any_positive_ = false;
  bool any_term_ = false;
};

}  // namespace qt::cpu
