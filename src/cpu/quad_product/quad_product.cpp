// Makes a Plan for each tile of the result, and follows it. The routes are:
//   residues, when the rows and columns span few enough bits to be kept whole;
//   the window dot, when they span more;
//   then residues cut to their leading bits, if cancellation left much unsettled;
//   and the exact dot, for whatever remains.
// Each settles an entry only with its correctly rounded value, so a plan decides the time and never the bits.
#include "cpu/quad_product/quad_product.h"

#include <limits>
#include <vector>

#include "cpu/quad_product/residue_basis.h"
#include "cpu/quad_product/tile.h"
#include "cpu/reduce/exact_sum.h"
#include "cpu/simd/quad_product_kernels.h"
#include "runtime/memory.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// Each tile converts its own rows and columns, so a large one is faster, but takes 8 MB of scratch for each modulus.
// Operands that need many moduli get tiles of half this side.
constexpr int64_t kTileSide = 1024;
constexpr int kFewModuli = 16;
// The most bits that residues can keep of a row or column.
constexpr int kMaxWidth = kMaxOperandLimbs * kLimbBits;
// What they keep of wider ones: room for a result of 113 bits, as many cancelled, and 60 of spread among the terms that
// matter.
constexpr int kCutWidth = 11 * kLimbBits;

// Rough times in nanoseconds on one thread with AVX-512, for a result of `rows` by `columns` whose entries each sum
// `depth` terms. Only their ratios matter.
class Costs {
 public:
  Costs(int64_t rows, int64_t columns, int64_t depth)
      : rows_(static_cast<double>(rows)),
        columns_(static_cast<double>(columns)),
        depth_(static_cast<double>(depth)),
        lanes_(static_cast<double>(round_up(columns, kLanes))) {}

  double exact_entry() const {
    constexpr double per_term = 10;
    constexpr double rounding = 50;
    return per_term * depth_ + rounding;
  }
  double exact() const { return rows_ * columns_ * exact_entry(); }

  double window() const {
    constexpr double per_term = 1.2;
    constexpr double rounding = 30;
    constexpr double unpacking = 12;  // For each entry of A and B.
    return rows_ * lanes_ * (per_term * depth_ + rounding) + unpacking * (rows_ + lanes_) * depth_ + kStart;
  }

  double residues(double moduli) const {
    const ResidueGemm& gemm = quad_product_kernels().residue_gemm;
    // Rows, columns and depth are padded to whole strips, by about half of one on average.
    const double entries = (rows_ + 0.5 * gemm.tile_rows) * (columns_ + 0.5 * gemm.tile_columns);
    constexpr double vector_padding = 16;
    constexpr double depth_padding = 8;
    const double operand_entries = (rows_ + columns_ + vector_padding) * (depth_ + depth_padding);

    const double per_term = gemm.by_factors ? 0.03 : 0.05;  // In 16-bit integers, or in doubles.
    const double splitting = 8 + moduli;     // An entry of A or B is cut into limbs, and then reduced by each modulus.
    const double joining = 15 + 2 * moduli;  // An entry of C is joined from each residue, and then rounded.
    return moduli * (per_term * entries * depth_ + kStart) + splitting * operand_entries + joining * entries;
  }

 private:
  static constexpr double kStart = 1000;  // To take scratch memory and begin a loop.

  double rows_;
  double columns_;
  double depth_;
  double lanes_;  // The columns, with the lanes of the window dot that they leave idle.
};

[[gnu::always_inline]] inline void extend(BitSpan& span, Quad x) {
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
  // Vectors that lie across memory are walked together, a few steps at a time, so that each cache line is read once.
  constexpr int64_t walked_together = 256;
  constexpr int64_t steps_together = 4;
  constexpr int64_t between_checks = 4096;
  const bool across = vectors.row_stride < vectors.column_stride;
  const int64_t group = across ? walked_together : 1;
  parallel_for(vectors.rows, std::max(group, grain_for(4 * vectors.columns)), [&](int64_t begin, int64_t end) {
    const int64_t run = across ? steps_together : between_checks;
    for (int64_t first = 0; first < vectors.columns; first += run) {
      if (first > 0 && first % between_checks == 0) check_interrupt();
      const int64_t last = std::min(vectors.columns, first + run);
      for (int64_t i = begin; i < end; ++i) {
        BitSpan span = spans[i];
        for (int64_t p = first; p < last; ++p) extend(span, vectors(i, p));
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

// Makes the entries that are unsettled or meet Inf or NaN, and gives a zero the sign that IEEE 754 asks for.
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
  double break_even;
  Cut cut;
};

Plan plan_for(const ProductTile& tile, ProductRoute route) {
  const Cut cut = cut_for(tile);
  const bool window_reaches = tile.depth() <= kMaxWindowDepth;
  if (route == ProductRoute::residues) return {false, 0, cut};
  if (route == ProductRoute::window) return {window_reaches, std::numeric_limits<double>::infinity(), cut};
  const Costs costs(tile.c.rows, tile.c.columns, tile.depth());
  const double residue_cost = costs.residues(cut.widths.moduli(tile.depth()));
  const bool window_suits = cut.loss == Cut::Loss::too_wide || costs.window() < residue_cost;
  return {window_reaches && window_suits, residue_cost / costs.exact_entry(), cut};
}

void multiply_tile(const ProductTile& tile, const Plan& plan) {
  if (plan.window_first) multiply_by_window(tile);
  const int64_t unsettled = plan.window_first ? count_unsettled(tile.c) : tile.c.rows * tile.c.columns;
  const bool by_residues = static_cast<double>(unsettled) > plan.break_even;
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
    parallel_each(c.rows * c.columns, grain_for(static_cast<int64_t>(costs.exact_entry())), [&](int64_t entry) {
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
  // The fewest tiles of at most that side, made about equal.
  const int64_t rows = divide_up(c.rows, divide_up(c.rows, side));
  const int64_t columns = divide_up(c.columns, divide_up(c.columns, side));
  for (int64_t i = 0; i < c.rows; i += rows) {
    for (int64_t j = 0; j < c.columns; j += columns) {
      const Matrix<Quad> target = c.block(i, j, std::min(rows, c.rows - i), std::min(columns, c.columns - j));
      const ProductTile tile{target,
                             {a.row_range(i, target.rows), &row_spans[i]},
                             {b.column_range(j, target.columns).transposed(), &column_spans[j]}};
      multiply_tile(tile, plan_for(tile, route));
    }
  }
}

}  // namespace qt::cpu
