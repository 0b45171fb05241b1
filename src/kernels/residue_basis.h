// Long integers as residues modulo primes just under 2^23, and back (the Chinese remainder theorem).
#pragma once

#include <cstdint>
#include <vector>

#include "kernels/long_sum.h"

namespace qt::kernels {

// Long integers are cut into limbs of this many bits, held in doubles.
constexpr int kLimbBits = 26;
// A limb times a residue is under 2^48, so this many of them sum exactly.
constexpr int kMaxOperandLimbs = 16;
// This many products of residues, plus one more residue, sum exactly.
constexpr int64_t kResidueDepth = 512;

class ResidueBasis {
 public:
  static constexpr int kMaxModuli = 40;
  static constexpr int kMaxLimbs = kMaxModuli * 23 / kLimbBits + 2;

  // How many moduli tell apart all integers under 2^bits in magnitude.
  static int moduli_for(int bits);
  static const ResidueBasis& with_moduli(int count);
  explicit ResidueBasis(int count);

  int size() const { return static_cast<int>(moduli_.size()); }
  double modulus(int i) const { return moduli_[i]; }
  // The residues of 2^(26 j). One operand of a product takes the `weighted` ones, which also carry
  // the factor that join() needs.
  const double* limb_residues(int i, bool weighted) const {
    return &limb_residues_[(2 * static_cast<size_t>(i) + (weighted ? 1 : 0)) * kMaxOperandLimbs];
  }

  // From weighted residues, `stride` apart for each modulus, to the integers. The count is a
  // multiple of kResidueBatch, and at most kJoinBatch.
  static constexpr int64_t kJoinBatch = 64;
  void join(int64_t count, const float* residues, int64_t stride, LongSum* integers) const;

 private:
  std::vector<double> moduli_;
  std::vector<double> inverse_moduli_;
  std::vector<double> limb_residues_;
  // For each limb j: that limb of M / m_i for each i, and then that of -M. M is the moduli's product.
  std::vector<double> cofactor_limbs_;
  int limbs_;
};

}  // namespace qt::kernels
