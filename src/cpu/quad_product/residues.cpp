// The Chinese-remainder form of the Ozaki scheme (Ozaki, Uchino and Imamura, 2025): rows and columns
// become long integers, and their product is one exact product of residues for each modulus.
// Large products save one in eight of those by a step of Strassen's method, which is exact on residues.
// Residues are kept as floats, in the order in which the micro-kernel reads and writes them.
#include <algorithm>

#include "cpu/quad_product/residue_basis.h"
#include "cpu/quad_product/tile.h"
#include "cpu/simd/quad_product_kernels.h"
#include "runtime/memory.h"
#include "runtime/progress.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// A depth that is a multiple of this fills whole groups of vectors on every level.
constexpr int64_t kSteps = 16;
// At most this many entries are split at a time.
constexpr int64_t kPiece = 384;
// Keeps the planes of the moduli from landing on the same cache sets.
constexpr int64_t kSkew = 144;

using Weights = ResidueBasis::Weights;

int bits_of(int64_t count) { return 64 - __builtin_clzll(count); }

// One quadrant, plus or minus another, or alone if the sign is 0. Quadrant 2 i + j of an operand is half i of its
// vectors at half j of their depth.
struct Quadrants {
  int first;
  int second;
  double sign;
};

// The product of two such sums, and the quadrants of C that take it.
struct Term {
  Quadrants a;
  Quadrants b;
  Quadrants c;
};

// A product in one piece, and Strassen's seven products of halves.
constexpr Term kWhole{{0, 0, 0}, {0, 0, 0}, {0, 0, 0}};
constexpr Term kStrassen[] = {{{0, 3, 1}, {0, 3, 1}, {0, 3, 1}},  {{2, 3, 1}, {0, 0, 0}, {2, 3, -1}},
                              {{0, 0, 0}, {2, 3, -1}, {1, 3, 1}}, {{3, 3, 0}, {1, 0, -1}, {0, 2, 1}},
                              {{0, 1, 1}, {3, 3, 0}, {1, 0, -1}}, {{2, 0, -1}, {0, 2, 1}, {3, 3, 0}},
                              {{1, 3, -1}, {1, 3, 1}, {0, 0, 0}}};
constexpr int kAllQuadrants = 0b1111;
// Under this size, the sums of Strassen's method cost more than it saves.
constexpr int64_t kStrassenSide = 384;

// A run of depth is cut into this many parts, 1 or 2, of this depth. The vectors are cut into as many.
struct Parts {
  int64_t count;
  int64_t depth;
};

Parts parts_of(int64_t rows, int64_t columns, int64_t depth) {
  const int64_t count = std::min({rows, columns, depth}) >= kStrassenSide ? 2 : 1;
  const int64_t runs = divide_up(depth, count * kResidueDepth);
  return {count, round_up(divide_up(depth, count * runs), kSteps)};
}

// The residues of a run of one side's depth: for each modulus, strips of a few vectors, each with depth outermost.
class SideResidues {
 public:
  SideResidues(const ProductSide& side, int width, int64_t strip_width, Parts parts, const ResidueBasis& basis,
               Weights weights)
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

class ResidueProduct {
 public:
  ResidueProduct(const ProductTile& tile, ResidueWidths widths, Update update, const Guards<Quad>& guards)
      : tile_(tile),
        update_(update),
        guards_(guards),
        is_cut_(tile.a.width() > widths.a || tile.b.width() > widths.b),
        widths_(widths),
        basis_(ResidueBasis::with_moduli(widths.moduli(tile.depth()))),
        parts_(parts_of(tile.c.rows, tile.c.columns, tile.depth())),
        a_(tile.a, widths.a, gemm_.tile_rows, parts_, basis_,
           gemm_.by_factors ? Weights::joined_by_factors : Weights::joined),
        b_(tile.b, widths.b, gemm_.tile_columns, parts_, basis_, Weights::plain),
        patches_(a_.strips() * b_.strips() * basis_.size() * patch_size_) {}

  void run() {
    const int64_t blocks = divide_up(b_.part_strips() * gemm_.tile_columns, gemm_.block_columns);
    const int64_t block_strips = divide_up(b_.part_strips(), blocks);
    const int64_t depth = parts_.count * parts_.depth;
    for (int64_t first = 0; first < tile_.depth(); first += depth) {
      a_.load(first);
      b_.load(first);
      const int64_t work = tile_.c.rows * tile_.c.columns * std::min(depth, tile_.depth() - first);
      parallel_each(basis_.size() * blocks, grain_for(work / blocks / 16), [&](int64_t task) {
        const int64_t begin = task % blocks * block_strips;
        StripRun block{task / blocks, begin, std::clamp<int64_t>(b_.part_strips() - begin, 0, block_strips),
                       first > 0 ? kAllQuadrants : 0};
        if (parts_.count == 1) return add_term(block, kWhole);
        for (const Term& term : kStrassen) add_term(block, term);
      });
      count_work(work);
    }
    parallel_each(a_.strips() * b_.strips(), grain_for(32 * patch_size_),
                  [&](int64_t index) { join_patch(index / b_.strips(), index % b_.strips()); });
  }

 private:
  // One task: some strips of each part of B, at one modulus.
  struct StripRun {
    int64_t modulus;
    int64_t first;
    int64_t count;
    int written;  // A bit for each quadrant of C that holds a sum.
  };

  // What the micro-kernel makes of a strip of A and a strip of B. A patch has its moduli side by side.
  float* patch(int64_t down, int64_t across, int64_t modulus) const {
    return &patches_[((down * b_.strips() + across) * basis_.size() + modulus) * patch_size_];
  }

  // As in GEMM, the block's strips of B stay in the second cache while each strip of A passes through the first.
  void add_term(StripRun& block, const Term& term) const {
    const int64_t modulus = block.modulus;
    const int64_t b_size = b_.packed_size();
    const Buffer<std::byte> a(a_.packed_size());
    const Buffer<std::byte> b(block.count * b_size);
    for (int64_t j = 0; j < block.count; ++j) b_.pack(modulus, term.b, block.first + j, &b[j * b_size]);
    for (int64_t i = 0; i < a_.part_strips(); ++i) {
      a_.pack(modulus, term.a, i, a.data());
      for (int64_t j = 0; j < block.count; ++j) {
        if (i + 1 < a_.part_strips()) a_.prefetch(modulus, term.a, i + 1, j, block.count);
        const auto update = [&](int quadrant, double sign) -> PatchUpdate {
          return {
              patch(quadrant / 2 * a_.part_strips() + i, quadrant % 2 * b_.part_strips() + block.first + j, modulus),
              sign, (block.written >> quadrant & 1) != 0};
        };
        gemm_.tile(parts_.depth, a.data(), &b[j * b_size], basis_.modulus(modulus),
                   {update(term.c.first, 1), update(term.c.second, term.c.sign)});
      }
    }
    block.written |= 1 << term.c.first | 1 << term.c.second;
  }

  void join_patch(int64_t down, int64_t across) const {
    const int64_t top = down * gemm_.tile_rows;
    const int64_t left = across * gemm_.tile_columns;
    const int64_t width = gemm_.tile_columns;
    if (top >= tile_.c.rows || left >= tile_.c.columns) return;
    const Matrix<Quad> c = tile_.c.block(top, left, std::min<int64_t>(gemm_.tile_rows, tile_.c.rows - top),
                                         std::min(width, tile_.c.columns - left));
    // Calls visit(entries, index) for each piece of a row, with its place in the patch.
    const auto for_each_piece = [&](const auto& visit) {
      for (int64_t i = 0; i < c.rows; ++i) {
        for (int64_t j = 0; j < c.columns; j += kLanes)
          visit(c.block(i, j, 1, std::min<int64_t>(kLanes, c.columns - j)), i * width + j);
      }
    };
    for_each_piece([&](Matrix<Quad> piece, int64_t /*index*/) { guards_.prefetch(piece); });

    constexpr int64_t batch = ResidueBasis::kJoinBatch;
    // The largest patch, 8 by 48 with VNNI, is two batches.
    WindowNumbers<kLanes, 2 * batch> sums;
    for (int64_t e = 0; e < patch_size_; e += batch)
      basis_.join(std::min(batch, patch_size_ - e), patch(down, across, 0) + e, patch_size_, sums.terms(e / kLanes));
    for (int64_t i = 0; i < c.rows; ++i) {
      const int row_unit = a_.unit(top + i);
      for (int64_t j = 0; j < c.columns; ++j) sums.terms().exponents[i * width + j] += row_unit + b_.unit(left + j);
    }

    if (is_cut_) {
      for (int64_t i = 0; i < c.rows; ++i) {
        for (int64_t j = 0; j < c.columns; ++j) settle(top + i, left + j, sums[i * width + j]);
      }
    } else if (update_ == Update::assign) {
      for_each_piece([&](Matrix<Quad> piece, int64_t index) { guards_.write(piece, sums.terms(), index); });
    } else {
      // Subtracting is a window dot of one term.
      WindowNumbers<kLanes, 2 * batch> entries;
      WindowNumbers<1> one;
      one[0].set(Quad(1));
      if (c.rows * c.columns < patch_size_) entries.clear(patch_size_ / kLanes);
      for_each_piece([&](Matrix<Quad> piece, int64_t index) { guards_.read(piece, entries.terms(), index); });
      const auto window_dot = quad_product_kernels().window_dot;
      for (int64_t group = 0; group * kLanes < c.rows * width; ++group)
        window_dot(1, one.terms(), sums.terms(group), entries.terms(group), Update::subtract);
      for_each_piece([&](Matrix<Quad> piece, int64_t index) { guards_.write(piece, entries.terms(), index); });
    }
  }

  void settle(int64_t i, int64_t j, Unpacked<kLanes> sum) const {
    // A cut vector is off by under a unit in each entry, and each is multiplied by under 2^width units.
    // Both vectors may be cut, which takes one more bit, and the depth counts the entries.
    const int lost = std::max(a_.is_cut(i) ? widths_.b : 0, b_.is_cut(j) ? widths_.a : 0);
    const int error_exponent = a_.unit(i) + b_.unit(j) + lost + 1 + bits_of(tile_.depth());
    Quad& entry = tile_.c(i, j);
    entry = lost == 0 ? sum.rounded() : sum.long_sum().settled(error_exponent).value_or(entry);
  }

  const ResidueGemm& gemm_ = quad_product_kernels().residue_gemm;
  const int64_t patch_size_ = int64_t{gemm_.tile_rows} * gemm_.tile_columns;
  const ProductTile& tile_;
  Update update_;
  const Guards<Quad>& guards_;
  bool is_cut_;
  ResidueWidths widths_;
  const ResidueBasis& basis_;
  Parts parts_;
  SideResidues a_;
  SideResidues b_;
  Buffer<float> patches_;
};

}  // namespace

// A sum has the bits of both factors, and log2(depth) more, rounded up and at least 1.
int ResidueWidths::moduli(int64_t depth) const { return ResidueBasis::moduli_for(a + b + bits_of((depth - 1) | 1)); }

int64_t ResidueWidths::scratch_bytes(int64_t rows, int64_t columns, int64_t depth) const {
  const Parts parts = parts_of(rows, columns, depth);
  return moduli(depth) * (rows * columns + (rows + columns) * parts.count * parts.depth) * int64_t{sizeof(float)};
}

void multiply_by_residues(const ProductTile& tile, ResidueWidths widths, Update update, const Guards<Quad>& guards) {
  ResidueProduct(tile, widths, update, guards).run();
}

}  // namespace qt::cpu
