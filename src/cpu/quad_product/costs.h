// Rough times of the routes, in nanoseconds on one thread with AVX2. Only their ratios matter. They are the same on
// every CPU, since the route decides the last bits of a factorization.
#pragma once

#include "cpu/simd/quad_product_kernels.h"

namespace qt::cpu {

// For a result of `rows` by `columns` whose entries each sum `depth` terms.
class Costs {
 public:
  Costs(int64_t rows, int64_t columns, int64_t depth) : rows_(rows), columns_(columns), depth_(depth) {}

  int64_t exact_entry() const {
    constexpr int64_t per_term = 10;
    constexpr int64_t rounding = 50;
    return per_term * depth_ + rounding;
  }
  int64_t exact() const { return rows_ * columns_ * exact_entry(); }

  int64_t window() const {
    constexpr int64_t rounding = 15;                   // Besides 1.5 for each term.
    constexpr int64_t unpacking = 4;                   // For each entry of A and B.
    const int64_t lanes = round_up(columns_, kLanes);  // Idle ones cost as much.
    return rows_ * lanes * (3 * depth_ / 2 + rounding) + unpacking * (rows_ + lanes) * depth_ + kStart;
  }

  int64_t residues(int64_t moduli) const {
    // Rows, columns and depth are padded to whole strips, by about half of one on average.
    const int64_t entries = (rows_ + 3) * (columns_ + 8);
    const int64_t operand_entries = (rows_ + columns_ + 11) * (depth_ + 8);
    constexpr int64_t terms_per_nanosecond = 36;
    const int64_t splitting = 8 + moduli;     // An entry of A or B is cut into limbs, and then reduced by each modulus.
    const int64_t joining = 15 + 2 * moduli;  // An entry of C is joined from each residue, and then rounded.
    return moduli * (entries * depth_ / terms_per_nanosecond + kStart) + splitting * operand_entries +
           joining * entries;
  }

 private:
  static constexpr int64_t kStart = 500;  // To take scratch memory and begin a loop.

  int64_t rows_;
  int64_t columns_;
  int64_t depth_;
};

}  // namespace qt::cpu
