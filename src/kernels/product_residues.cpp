// The Chinese-remainder form of the Ozaki scheme (Ozaki, Uchino and Imamura, 2025): rows and columns
// become long integers, and their product is one exact product of doubles for each modulus.
// Residues are kept as floats, in the order in which the micro-kernel reads and writes them.
#include <algorithm>

#include "core/memory.h"
#include "core/progress.h"
#include "core/threads.h"
#include "kernels/product_tile.h"
#include "kernels/residue_basis.h"
#include "kernels/simd.h"

namespace qt::kernels {
namespace {

// Entries are split this many steps of depth at a time, which fills whole groups of vectors on every level.
constexpr int64_t kSteps = 16;
constexpr int64_t kMaxStripWidth = 24;
// Keeps the planes of the moduli from landing on the same cache sets.
constexpr int64_t kSkew = 144;

int bits_of(int64_t count) { return 64 - __builtin_clzll(count); }

// The residues of a run of one side's depth: for each modulus, strips of a few vectors, each with depth outermost.
class SideResidues {
 public:
  SideResidues(const ProductSide& side, int width, int64_t strip_width, int64_t depth, const ResidueBasis& basis,
               bool weighted)
      : side_(side),
        width_(width),
        basis_(basis),
        weights_(basis.limb_residues(weighted).column_range(0, divide_up(width, kLimbBits))),
        strip_width_(strip_width),
        strip_size_(strip_width * round_up(depth, kSteps)),
        plane_(strips() * strip_size_ + kSkew),
        residues_(plane_ * basis.size()) {}

  void load(int64_t first, int64_t depth) {
    const Matrix<const Quad> source = side_.vectors.column_range(first, depth);
    const int64_t runs = divide_up(depth, kSteps);
    // The pieces are taken in the order of the source's memory.
    const bool along_rows = source.column_stride <= source.row_stride;
    parallel_each(strips() * runs, grain_for(8 * kSteps * strip_width_), [&](int64_t piece) {
      const int64_t strip = along_rows ? piece / runs : piece % strips();
      load_piece(source, strip, (along_rows ? piece % runs : piece / strips()) * kSteps);
    });
  }

  int64_t strips() const { return divide_up(side_.count(), strip_width_); }
  int64_t strip_size() const { return strip_size_; }
  const float* strip(int64_t modulus, int64_t index) const {
    return residues_.data() + modulus * plane_ + index * strip_size_;
  }

  // The weight of the last bit that a vector keeps.
  int unit(int64_t vector) const { return side_.spans[vector].top - width_; }
  bool is_cut(int64_t vector) const { return side_.spans[vector].width() > width_; }

 private:
  void load_piece(Matrix<const Quad> source, int64_t strip, int64_t first_step) const {
    constexpr int64_t most = kSteps * kMaxStripWidth;
    alignas(64) uint64_t high[most];
    alignas(64) uint64_t low[most];
    alignas(64) int64_t units[most];
    alignas(64) double limbs[kMaxOperandLimbs * most];
    const int64_t lanes = strip_width_;
    const int64_t count = kSteps * lanes;
    const int64_t first = strip * lanes;
    const Matrix<const Quad> piece = source.block(first, first_step, std::min(lanes, source.rows - first),
                                                  std::min(kSteps, source.columns - first_step));
    if (piece.rows * piece.columns < count) {
      for (int64_t e = 0; e < count; ++e) high[e] = low[e] = units[e] = 0;
    }
    for (int64_t i = 0; i < piece.rows; ++i) {
      const int own_unit = unit(first + i);
      for (int64_t p = 0; p < piece.columns; ++p) {
        const Uint128 bits = piece(i, p).bits();
        high[p * lanes + i] = high_word(bits);
        low[p * lanes + i] = low_word(bits);
        units[p * lanes + i] = own_unit;
      }
    }
    const ResidueKernels& kernels = simd().residues;
    kernels.split(count, {high, low, units}, static_cast<int>(weights_.columns), limbs);
    kernels.reduce(count, weights_, limbs, basis_.moduli(), &residues_[strip * strip_size_ + first_step * lanes],
                   plane_);
  }

  const ProductSide& side_;
  int width_;
  const ResidueBasis& basis_;
  Matrix<const double> weights_;
  int64_t strip_width_;
  int64_t strip_size_;
  int64_t plane_;
  Buffer<float> residues_;
};

class ResidueProduct {
 public:
  ResidueProduct(const ProductTile& tile, ResidueWidths widths)
      : tile_(tile),
        widths_(widths),
        basis_(ResidueBasis::with_moduli(widths.moduli(tile.depth()))),
        block_depth_(divide_up(tile.depth(), divide_up(tile.depth(), kResidueDepth))),
        a_(tile.a, widths.a, shape_.tile_rows, block_depth_, basis_, true),
        b_(tile.b, widths.b, shape_.tile_columns, block_depth_, basis_, false),
        patches_(a_.strips() * b_.strips() * basis_.size() * patch_size_) {}

  void run() {
    const int64_t blocks = divide_up(b_.strips() * shape_.tile_columns, shape_.block_columns);
    const int64_t block_strips = divide_up(b_.strips(), blocks);
    for (int64_t first = 0; first < tile_.depth(); first += block_depth_) {
      const int64_t depth = std::min(block_depth_, tile_.depth() - first);
      a_.load(first, depth);
      b_.load(first, depth);
      const int64_t terms = tile_.c.rows * tile_.c.columns * depth;
      parallel_each(basis_.size() * blocks, grain_for(terms / blocks / 16), [&](int64_t task) {
        const int64_t begin = task % blocks * block_strips;
        multiply_block(task / blocks, begin, std::min(b_.strips(), begin + block_strips), depth, first > 0);
      });
      count_work(terms);
    }
    parallel_each(a_.strips() * b_.strips(), grain_for(32 * patch_size_),
                  [&](int64_t index) { join_patch(index / b_.strips(), index % b_.strips()); });
  }

 private:
  // What the micro-kernel makes of a strip of A and a strip of B. A patch has its moduli side by side.
  float* patch(int64_t down, int64_t across, int64_t modulus) const {
    return &patches_[((down * b_.strips() + across) * basis_.size() + modulus) * patch_size_];
  }

  // As in GEMM, some strips of B stay in the second cache while each strip of A passes through the first.
  void multiply_block(int64_t modulus, int64_t begin, int64_t end, int64_t depth, bool accumulate) const {
    constexpr int64_t line = 64 / sizeof(float);
    const Buffer<double> a(a_.strip_size());
    const Buffer<double> b((end - begin) * b_.strip_size());
    const int64_t share = divide_up(a_.strip_size() / line, std::max<int64_t>(1, end - begin)) * line;
    kernels_.widen((end - begin) * b_.strip_size(), b_.strip(modulus, begin), b.data());
    for (int64_t i = 0; i < a_.strips(); ++i) {
      kernels_.widen(a_.strip_size(), a_.strip(modulus, i), a.data());
      const float* next = a_.strip(modulus, i + 1);
      for (int64_t j = 0; j < end - begin; ++j) {
        for (int64_t e = j * share; e < std::min((j + 1) * share, a_.strip_size()) && i + 1 < a_.strips(); e += line)
          __builtin_prefetch(next + e, 0, 2);
        kernels_.tile(depth, a.data(), &b[j * b_.strip_size()], basis_.moduli().values[modulus],
                      patch(i, begin + j, modulus), accumulate);
      }
    }
  }

  void join_patch(int64_t down, int64_t across) const {
    LongSum sums[ResidueBasis::kJoinBatch];
    basis_.join(patch_size_, patch(down, across, 0), sums);
    const int64_t top = down * shape_.tile_rows;
    const int64_t left = across * shape_.tile_columns;
    for (int64_t i = top; i < std::min(tile_.c.rows, top + shape_.tile_rows); ++i) {
      for (int64_t j = left; j < std::min(tile_.c.columns, left + shape_.tile_columns); ++j) {
        LongSum& sum = sums[(i - top) * shape_.tile_columns + j - left];
        const int unit = a_.unit(i) + b_.unit(j);
        sum.exponent += unit;
        // A cut vector is off by under a unit in each entry, and each is multiplied by under 2^width units.
        const int lost = std::max(a_.is_cut(i) ? widths_.b : 0, b_.is_cut(j) ? widths_.a : 0);
        if (lost == 0) {
          tile_.c(i, j) = sum.rounded();
        } else if (const std::optional<Quad> value = sum.settled(unit + lost + 1 + bits_of(tile_.depth()))) {
          tile_.c(i, j) = *value;
        }
      }
    }
  }

  const ResidueKernels& kernels_ = simd().residues;
  const GemmKernel<double>& shape_ = simd().gemm_double;
  const int64_t patch_size_ = int64_t{shape_.tile_rows} * shape_.tile_columns;
  const ProductTile& tile_;
  ResidueWidths widths_;
  const ResidueBasis& basis_;
  int64_t block_depth_;
  SideResidues a_;
  SideResidues b_;
  Buffer<float> patches_;
};

}  // namespace

int ResidueWidths::moduli(int64_t depth) const { return ResidueBasis::moduli_for(a + b + bits_of(depth)); }

void multiply_by_residues(const ProductTile& tile, ResidueWidths widths) { ResidueProduct(tile, widths).run(); }

}  // namespace qt::kernels
