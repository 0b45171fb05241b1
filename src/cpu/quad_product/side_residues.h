// One operand of the residue route. Residues are kept as floats, in the order in which the micro-kernel reads them.
#pragma once

#include <algorithm>

#include "cpu/quad_product/tile.h"

namespace qt::cpu {

// One quadrant, plus or minus another, or alone if the sign is 0. Quadrant 2 i + j of an operand is half i of its
// vectors at half j of their depth.
struct Quadrants {
  int first;
  int second;
  double sign;
};

// A run of depth is cut into this many parts, 1 or 2, of this depth. The vectors are cut into as many.
struct Parts {
  int64_t count;
  int64_t depth;
};

// The residues of a run of one side's depth: for each modulus, strips of a few vectors, each with depth outermost.
class SideResidues {
 public:
  // A depth that is a multiple of this fills whole groups of vectors on every level.
  static constexpr int64_t kSteps = 16;

  SideResidues(const ProductSide& side, int width, int64_t strip_width, Parts parts, const ResidueBasis& basis,
               ResidueBasis::Weights weights)
      : side_(side),
        width_(width),
        basis_(basis),
        weights_(basis.limb_residues(weights).column_range(0, divide_up(width, kLimbBits))),
        strip_width_(strip_width),
        piece_steps_(kSteps * strip_width <= kPiece ? kSteps : kSteps / 2),
        parts_(parts),
        part_strips_(divide_up(side.count(), strip_width * parts.count)),
        plane_(strips() * parts.count * strip_size() + kSkew),
        residues_(plane_ * basis.size()) {}

  void load(int64_t first) {
    const int64_t depth = parts_.count * parts_.depth;
    const Matrix<const Quad> source = side_.vectors.column_range(first, std::min(depth, side_.vectors.columns - first));
    const int64_t runs = depth / piece_steps_;
    // The pieces are taken in the order of the source's memory.
    const bool along_rows = source.column_stride <= source.row_stride;
    parallel_each(strips() * runs, grain_for(8 * piece_steps_ * strip_width_), [&](int64_t piece) {
      const int64_t strip = along_rows ? piece / runs : piece % strips();
      load_piece(source, strip, (along_rows ? piece % runs : piece / strips()) * piece_steps_);
    });
  }

  int64_t part_strips() const { return part_strips_; }
  int64_t strips() const { return parts_.count * part_strips_; }
  // Within a quadrant.
  int64_t strip_size() const { return strip_width_ * parts_.depth; }
  int64_t packed_size() const { return strip_size() * quad_product_kernels().residue_gemm.packed_bytes; }

  void pack(int64_t modulus, Quadrants sum, int64_t index, std::byte* out) const {
    quad_product_kernels().residue_gemm.pack(strip_size(), strip(modulus, sum.first, index),
                                             strip(modulus, sum.second, index), sum.sign, basis_.modulus(modulus), out);
  }

  // Fetches one share of a strip ahead of its use.
  void prefetch(int64_t modulus, Quadrants sum, int64_t index, int64_t share, int64_t shares) const {
    const int64_t size = round_up(divide_up(strip_size(), shares), kFloatsPerCacheLine);
    const float* first = strip(modulus, sum.first, index);
    const float* second = strip(modulus, sum.second, index);
    for (int64_t e = share * size; e < std::min(strip_size(), (share + 1) * size); e += kFloatsPerCacheLine) {
      __builtin_prefetch(first + e, 0, 2);
      __builtin_prefetch(second + e, 0, 2);
    }
  }

  // The weight of the last bit that a vector keeps.
  int unit(int64_t vector) const { return side_.spans[vector].top - width_; }
  bool is_cut(int64_t vector) const { return side_.spans[vector].width() > width_; }

 private:
  // At most this many entries are split at a time.
  static constexpr int64_t kPiece = 384;
  // Keeps the planes of the moduli from landing on the same cache sets.
  static constexpr int64_t kSkew = 144;

  const float* strip(int64_t modulus, int quadrant, int64_t index) const {
    return &residues_[modulus * plane_ +
                      ((quadrant / 2 * part_strips_ + index) * parts_.count + quadrant % 2) * strip_size()];
  }

  void load_piece(Matrix<const Quad> source, int64_t strip, int64_t first_step) const {
    alignas(64) uint64_t high[kPiece];
    alignas(64) uint64_t low[kPiece];
    alignas(64) int64_t units[kPiece];
    alignas(64) double limbs[kMaxOperandLimbs * kPiece];
    const int64_t lanes = strip_width_;
    const int64_t count = piece_steps_ * lanes;
    const int64_t first = strip * lanes;
    const int64_t rows = std::clamp<int64_t>(source.rows - first, 0, lanes);
    const int64_t steps = std::clamp<int64_t>(source.columns - first_step, 0, piece_steps_);
    if (rows * steps < count) {
      for (int64_t e = 0; e < count; ++e) high[e] = low[e] = units[e] = 0;
    }
    for (int64_t i = 0; i < rows; ++i) {
      const int own_unit = unit(first + i);
      for (int64_t p = 0; p < steps; ++p) {
        const Uint128 bits = source(first + i, first_step + p).bits();
        high[p * lanes + i] = high_word(bits);
        low[p * lanes + i] = low_word(bits);
        units[p * lanes + i] = own_unit;
      }
    }
    const ResidueKernels& kernels = quad_product_kernels().residues;
    kernels.split(count, {high, low, units}, static_cast<int>(weights_.columns), limbs);
    kernels.reduce(count, weights_, limbs, basis_.moduli(),
                   &residues_[strip * parts_.count * strip_size() + first_step * lanes], plane_);
  }

  const ProductSide& side_;
  int width_;
  const ResidueBasis& basis_;
  Matrix<const double> weights_;
  int64_t strip_width_;
  int64_t piece_steps_;
  Parts parts_;
  int64_t part_strips_;
  int64_t plane_;
  Buffer<float> residues_;
};

}  // namespace qt::cpu
