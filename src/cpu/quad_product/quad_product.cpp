// Chooses a route for each tile of the result:
//   residues, when the rows and columns span few enough bits to be kept whole;
//   the window dot, when they span more;
//   then residues cut to their leading bits, if cancellation left much unsettled;
//   and the exact dot, for whatever remains.
#include "cpu/quad_product/quad_product.h"

#include <vector>

#include "cpu/quad_product/residue_basis.h"
#include "cpu/quad_product/tile.h"
#include "cpu/reduce/exact_sum.h"
#include "cpu/simd/simd.h"
#include "runtime/memory.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// Each tile converts its own rows and columns, so a large one is faster, but takes 8 MB of scratch for each modulus.
// Operands that need many moduli get tiles of half this side.
constexpr int64_t kTileSide = 1024;
constexpr int kFewModuli = 16;
constexpr int kMaxWidth = kMaxOperandLimbs * kLimbBits;
// Room for a result of 113 bits, as many cancelled, and 60 of spread among the terms that matter.
constexpr int kCutWidth = 11 * kLimbBits;

// Rough times in nanoseconds on one thread with AVX-512. Only their ratios matter.
struct Costs {
  double rows;
  double columns;
  double depth;

  double exact(double entries) const { return entries * (10 * depth + 50); }
  double window() const {
    const double padded = static_cast<double>(round_up(static_cast<int64_t>(columns), kLanes));
    return rows * padded * (1.2 * depth + 30) + 12 * (rows + padded) * depth + 1000;
  }
  double residues(double moduli) const {
    const ResidueGemm& gemm = simd().residue_gemm;
    const double area = (rows + 0.5 * gemm.tile_rows) * (columns + 0.5 * gemm.tile_columns);
    return moduli * ((gemm.by_factors ? 0.03 : 0.05) * area * depth + 1000) +
           (8 + moduli) * (rows + columns + 16) * (depth + 8) + (15 + 2 * moduli) * area;
  }
};

[[gnu::always_inline]] inline void include(BitSpan& span, Quad x) {
  const int biased = x.biased_exponent();
  const uint64_t low = low_word(x.bits());
  if (biased > 0 && biased < Quad::kMaxBiased && low != 0) {  // Nearly every entry of a full-precision matrix.
    span.top = std::max(span.top, biased - Quad::kBias + 1);
    span.bottom = std::min(span.bottom, biased - Quad::kBias - Quad::kFractionBits + __builtin_ctzll(low));
  } else if (!x.is_finite()) {
    span.finite = false;
  } else if (!x.is_zero()) {
    const auto [significand, exponent] = x.parts();
    span.top = std::max(span.top, exponent + 1);
    span.bottom = std::min(span.bottom, exponent - Quad::kFractionBits + trailing_zeros(significand));
  }
}

std::vector<BitSpan> bit_spans(Matrix<const Quad> vectors) {
  std::vector<BitSpan> spans(vectors.rows);
  // Vectors that lie across memory are walked together.
  const bool across = vectors.row_stride < vectors.column_stride;
  const int64_t group = across ? 256 : 1;
  parallel_for(vectors.rows, std::max(group, grain_for(4 * vectors.columns)), [&](int64_t begin, int64_t end) {
    const int64_t run = across ? 4 : 4096;
    for (int64_t first = 0; first < vectors.columns; first += run) {
      if (first > 0 && first % 4096 == 0) check_interrupt();
      const int64_t last = std::min(vectors.columns, first + run);
      for (int64_t i = begin; i < end; ++i) {
        BitSpan span = spans[i];
        for (int64_t p = first; p < last; ++p) include(span, vectors(i, p));
        spans[i] = span;
      }
    }
  });
  return spans;
}

Quad exact_dot(const Quad* x, int64_t x_stride, const Quad* y, int64_t y_stride, int64_t depth) {
  constexpr int64_t between_checks = 1 << 16;
  ExactSum sum;
  for (int64_t p = 0; p < depth && !sum.is_nan(); ++p) {
    sum.add_product(x[p * x_stride], y[p * y_stride]);
    if (p % between_checks == between_checks - 1) check_interrupt();
  }
  return sum.rounded();
}

bool all_terms_negative(const ProductTile& tile, int64_t i, int64_t j) {
  for (int64_t p = 0; p < tile.depth(); ++p) {
    if (tile.a.vectors(i, p).is_negative() == tile.b.vectors(j, p).is_negative()) return false;
  }
  return true;
}

void finish_exactly(const ProductTile& tile) {
  const Matrix<const Quad> a = tile.a.vectors;
  const Matrix<const Quad> b = tile.b.vectors;
  parallel_each(tile.c.rows, grain_for(tile.c.columns * tile.depth() / 64), [&](int64_t i) {
    for (int64_t j = 0; j < tile.c.columns; ++j) {
      Quad& entry = tile.c(i, j);
      if (entry.is_nan() || !tile.a.spans[i].finite || !tile.b.spans[j].finite) {
        check_interrupt();
        entry = exact_dot(&a(i, 0), a.column_stride, &b(j, 0), b.column_stride, tile.depth());
      } else if (entry.is_zero() && all_terms_negative(tile, i, j)) {
        entry = Quad::zero(true);
      }
    }
  });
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
  std::vector<int> widths(side.count());
  for (int64_t i = 0; i < side.count(); ++i) widths[i] = side.spans[i].width();
  const auto last_kept = widths.end() - 1 - side.count() / 512;
  std::nth_element(widths.begin(), last_kept, widths.end());
  return std::max(1, *last_kept);
}

void multiply_tile(const ProductTile& tile, ProductRoute route) {
  const Costs costs{static_cast<double>(tile.c.rows), static_cast<double>(tile.c.columns),
                    static_cast<double>(tile.depth())};
  const ResidueWidths whole{tile.a.width(), tile.b.width()};
  const bool fits = whole.a <= kMaxWidth && whole.b <= kMaxWidth;
  const ResidueWidths usual{usual_width(tile.a), usual_width(tile.b)};
  const bool trimmed = fits && usual.moduli(tile.depth()) < whole.moduli(tile.depth());
  const ResidueWidths widths = trimmed ? usual
                               : fits  ? whole
                                       : ResidueWidths{std::min(whole.a, kCutWidth), std::min(whole.b, kCutWidth)};
  const double residue_cost = costs.residues(widths.moduli(tile.depth()));
  const bool automatic = route == ProductRoute::automatic;

  const bool window = automatic ? !fits || costs.window() < residue_cost : route == ProductRoute::window;
  const bool windowed = window && tile.depth() <= kMaxWindowDepth;
  if (windowed) multiply_by_window(tile);
  const auto unsettled = static_cast<double>(windowed ? count_unsettled(tile.c) : tile.c.rows * tile.c.columns);
  const bool residues = automatic ? residue_cost < costs.exact(unsettled) : route == ProductRoute::residues;
  const bool settles_all = residues && fits && !trimmed;
  for (int64_t i = 0; !windowed && !settles_all && i < tile.c.rows; ++i) {
    for (int64_t j = 0; j < tile.c.columns; ++j) tile.c(i, j) = Quad::nan();
  }
  if (residues) multiply_by_residues(tile, widths);
  finish_exactly(tile);
}

}  // namespace

void quad_product(Matrix<Quad> c, Matrix<const Quad> a, Matrix<const Quad> b, ProductRoute route) {
  if (c.rows == 0 || c.columns == 0) return;
  // The window's lanes run along the rows of C.
  if (c.columns < kLanes && c.rows > c.columns)
    return quad_product(c.transposed(), b.transposed(), a.transposed(), route);
  const int64_t depth = a.columns;
  const Costs costs{static_cast<double>(c.rows), static_cast<double>(c.columns), static_cast<double>(depth)};
  const bool small = costs.exact(costs.rows * costs.columns) < costs.window();
  if (depth == 0 || route == ProductRoute::exact || (route == ProductRoute::automatic && small)) {
    parallel_each(c.rows * c.columns, grain_for(10 * depth + 50), [&](int64_t entry) {
      const int64_t i = entry / c.columns;
      const int64_t j = entry % c.columns;
      c(i, j) = exact_dot(&a(i, 0), a.column_stride, &b(0, j), b.row_stride, depth);
    });
    return;
  }
  const std::vector<BitSpan> row_spans = bit_spans(a);
  const std::vector<BitSpan> column_spans = bit_spans(b.transposed());
  const ResidueWidths widths{ProductSide{a, row_spans.data()}.width(),
                             ProductSide{b.transposed(), column_spans.data()}.width()};
  const int64_t side = widths.moduli(depth) <= kFewModuli ? kTileSide : kTileSide / 2;
  const int64_t rows = divide_up(c.rows, divide_up(c.rows, side));
  const int64_t columns = divide_up(c.columns, divide_up(c.columns, side));
  for (int64_t i = 0; i < c.rows; i += rows) {
    for (int64_t j = 0; j < c.columns; j += columns) {
      const Matrix<Quad> target = c.block(i, j, std::min(rows, c.rows - i), std::min(columns, c.columns - j));
      multiply_tile({target,
                     {a.row_range(i, target.rows), &row_spans[i]},
                     {b.column_range(j, target.columns).transposed(), &column_spans[j]}},
                    route);
    }
  }
}

}  // namespace qt::cpu
