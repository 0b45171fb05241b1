// The Chinese-remainder form of the Ozaki scheme (Ozaki, Uchino and Imamura, 2025): rows and columns
// become long integers, and their product is one exact product of residues for each modulus.
// Large products save one in eight of those by a step of Strassen's method, which is exact on residues.
#include <algorithm>

#include "cpu/quad_product/side_residues.h"
#include "runtime/progress.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

using Weights = ResidueBasis::Weights;

int bits_of(int64_t count) { return 64 - __builtin_clzll(count); }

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

Parts parts_of(int64_t rows, int64_t columns, int64_t depth) {
  const int64_t count = std::min({rows, columns, depth}) >= kStrassenSide ? 2 : 1;
  const int64_t runs = divide_up(depth, count * kResidueDepth);
  return {count, round_up(divide_up(depth, count * runs), SideResidues::kSteps)};
}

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
      WindowNumbers<kLanes, 2 * batch> entries;
      if (c.rows * c.columns < patch_size_) entries.clear(patch_size_ / kLanes);
      for_each_piece([&](Matrix<Quad> piece, int64_t index) { guards_.read(piece, entries.terms(), index); });
      quad_product_kernels().subtract(round_up(c.rows * width, kLanes), entries.terms(), sums.terms());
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
