// Long integers as residues modulo coprime numbers just under 2^23.5, and back (the Chinese remainder theorem).
#pragma once

#include <cstdint>
#include <vector>

#include "cpu/simd/quad_product_kernels.h"

namespace qt::cpu {

// A limb times a residue is under 2^48.5, so this many of them sum exactly.
constexpr int kMaxOperandLimbs = 16;
// A product of centred residues is under 2^45, so this many of them, plus one more residue, sum exactly in a double.
constexpr int64_t kResidueDepth = 256;

class ResidueBasis {
 public:
  // Enough for two operands of kMaxOperandLimbs, at any depth.
  static constexpr int kMaxModuli = 40;

  // How many moduli tell apart all integers under 2^bits in magnitude.
  static int moduli_for(int bits);
  static const ResidueBasis& with_moduli(int count);
  explicit ResidueBasis(int count);

  int size() const { return static_cast<int>(moduli_.size()); }
  Moduli moduli() const { return {moduli_.data(), inverse_moduli_.data()}; }
  Modulus modulus(int64_t index) const { return factored_[index]; }

  // One operand of a product takes plain weights. The other's also carry the factor that join() needs, and may
  // cancel the one that a ResidueGemm brings in.
  enum class Weights { plain, joined, joined_by_factors };
  static constexpr int64_t kWeightKinds = 3;
  // Row i has the residues of 2^(26 j).
  Matrix<const double> limb_residues(Weights weights) const {
    return {&limb_residues_[static_cast<int64_t>(weights) * kMaxOperandLimbs], size(), kMaxOperandLimbs,
            kWeightKinds * kMaxOperandLimbs, 1};
  }

  // From `count` weighted residues for each modulus, `stride` apart, to the integers. The count is at most kJoinBatch.
  static constexpr int64_t kJoinBatch = 192;
  void join(int64_t count, const float* residues, int64_t stride, WindowTerms integers) const;

 private:
  std::vector<Modulus> factored_;
  std::vector<double> moduli_;
  std::vector<double> inverse_moduli_;
  std::vector<double> limb_residues_;
  // For each limb j: that limb of M / m_i for each i, and then that of -M. M is the moduli's product.
  std::vector<double> cofactor_limbs_;
  int limbs_;
};

}  // namespace qt::cpu
