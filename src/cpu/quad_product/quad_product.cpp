// Makes a Plan for each tile of the result, and follows it. The routes are:
//   residues, when the rows and columns span few enough bits to be kept whole;
//   the window dot, when they span more;
//   then residues cut to their leading bits, if cancellation left much unsettled;
//   and the exact dot, for whatever remains.
// Each settles an entry only with its correctly rounded value, so a plan decides the time and never the bits.
#include "cpu/quad_product/quad_product.h"

#include <vector>

#include "cpu/quad_product/costs.h"
#include "cpu/quad_product/tile.h"
#include "cpu/simd/quad_product_kernels.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// Bounds the scratch memory of residues. Tiles of 1024 by 1024 fit with 16 moduli.
constexpr int64_t kScratchBytes = int64_t{128} << 20;
// What residues keep of wide rows and columns: room for a result of 113 bits, as many cancelled, and 60 of spread among
// the terms that matter.
constexpr int kCutWidth = 11 * kLimbBits;

bool all_terms_negative(const ProductTile& tile, int64_t i, int64_t j) {
  for (int64_t p = 0; p < tile.depth(); ++p) {
    if (tile.a.vectors(i, p).is_negative() == tile.b.vectors(j, p).is_negative()) return false;
  }
  return true;
}

// Makes the entries that are unsettled or meet Inf or NaN, and gives a zero the sign that IEEE 754 asks for.
void finish_exactly(const ProductTile& tile) {
  const Matrix<const Quad> a = tile.a.vectors;
  const Matrix<const Quad> b = tile.b.vectors;
  parallel_each(tile.c.rows, grain_for(tile.c.columns * tile.depth() / 64), [&](int64_t i) {
    for (int64_t j = 0; j < tile.c.columns; ++j) {
      Quad& entry = tile.c(i, j);
      if (entry.is_nan() || !tile.a.spans[i].finite || !tile.b.spans[j].finite) {
        check_interrupt();
        entry = exact_dot(a.row_range(i, 1), b.row_range(j, 1));
      } else if (entry.is_zero() && all_terms_negative(tile, i, j)) {
        entry = Quad::zero(true);
      }
    }
  });
}

void mark_unsettled(Matrix<Quad> c) {
  for (int64_t i = 0; i < c.rows; ++i) {
    for (int64_t j = 0; j < c.columns; ++j) c(i, j) = Quad::nan();
  }
}

int64_t count_unsettled(Matrix<Quad> c) {
  int64_t count = 0;
  for (int64_t i = 0; i < c.rows; ++i) {
    for (int64_t j = 0; j < c.columns; ++j) count += c(i, j).is_nan() ? 1 : 0;
  }
  return count;
}

// The width of all but the widest few vectors: so few that exact dots for all their entries cost less than a modulus.
int usual_width(const ProductSide& side) {
  constexpr int64_t vectors_per_outlier = 512;
  std::vector<int> widths(side.count());
  for (int64_t i = 0; i < side.count(); ++i) widths[i] = side.spans[i].width();
  const auto last_kept = widths.end() - 1 - side.count() / vectors_per_outlier;
  std::nth_element(widths.begin(), last_kept, widths.end());
  return std::max(1, *last_kept);
}

// How much of the operands residues would keep.
struct Cut {
  ResidueWidths widths;
  enum class Loss {
    none,      // Residues settle every entry.
    outliers,  // A few wide vectors are cut, to save a modulus.
    too_wide,  // Some vector has more bits than residues can hold, so kCutWidth is the most kept.
  } loss;
};

Cut cut_for(const ProductTile& tile) {
  const ResidueWidths whole{tile.a.width(), tile.b.width()};
  if (whole.a > kMaxWidth || whole.b > kMaxWidth)
    return {{std::min(whole.a, kCutWidth), std::min(whole.b, kCutWidth)}, Cut::Loss::too_wide};
  const ResidueWidths usual{usual_width(tile.a), usual_width(tile.b)};
  if (usual.moduli(tile.depth()) < whole.moduli(tile.depth())) return {usual, Cut::Loss::outliers};
  return {whole, Cut::Loss::none};
}

// The steps for one tile: the window dot if it goes first, then residues if enough is unsettled, then exact dots.
struct Plan {
  bool window_first;
  // Residues make the whole tile at a fixed cost, so they beat exact dots if more entries than this are unsettled.
  int64_t break_even;
  Cut cut;
};

Plan plan_for(const ProductTile& tile, ProductRoute route) {
  const Cut cut = cut_for(tile);
  const bool window_reaches = tile.depth() <= kMaxWindowDepth;
  if (route == ProductRoute::residues) return {false, 0, cut};
  if (route == ProductRoute::window) return {window_reaches, INT64_MAX, cut};
  const Costs costs(tile.c.rows, tile.c.columns, tile.depth());
  const int64_t residue_cost = costs.residues(cut.widths.moduli(tile.depth()));
  const bool window_suits = cut.loss == Cut::Loss::too_wide || costs.window() < residue_cost;
  return {window_reaches && window_suits, residue_cost / costs.exact_entry(), cut};
}

void multiply_tile(const ProductTile& tile, const Plan& plan) {
  if (plan.window_first) multiply_by_window(tile);
  const int64_t unsettled = plan.window_first ? count_unsettled(tile.c) : tile.c.rows * tile.c.columns;
  const bool by_residues = unsettled > plan.break_even;
  // The tile holds nothing yet, unless the window dot wrote it. Marking it is needless if residues will write it all.
  if (!plan.window_first && !(by_residues && plan.cut.loss == Cut::Loss::none)) mark_unsettled(tile.c);
  if (by_residues) multiply_by_residues(tile, plan.cut.widths);
  finish_exactly(tile);
}

}  // namespace

void quad_product(Matrix<Quad> c, Matrix<const Quad> a, Matrix<const Quad> b, ProductRoute route) {
  if (c.rows == 0 || c.columns == 0) return;
  // The lanes of the window dot run along the rows of C.
  if (c.columns < kLanes && c.rows > c.columns)
    return quad_product(c.transposed(), b.transposed(), a.transposed(), route);
  const int64_t depth = a.columns;
  const Costs costs(c.rows, c.columns, depth);
  const bool small = costs.exact() < costs.window();
  if (depth == 0 || route == ProductRoute::exact || (route == ProductRoute::automatic && small)) {
    parallel_each(c.rows * c.columns, grain_for(costs.exact_entry()), [&](int64_t entry) {
      const int64_t i = entry / c.columns;
      const int64_t j = entry % c.columns;
      c(i, j) = exact_dot(a.row_range(i, 1), b.transposed().row_range(j, 1));
    });
    return;
  }
  for_each_tile(c, a, b, kScratchBytes, [&](const ProductTile& tile) { multiply_tile(tile, plan_for(tile, route)); });
}

}  // namespace qt::cpu
