// Chooses a route for each tile of the result:
//   residues, when the rows and columns span few enough bits to be kept whole;
//   the window dot, when they span more;
//   then residues cut to their leading bits, if cancellation left much unsettled;
//   and the exact dot, for whatever remains.
#include "kernels/quad_product.h"

#include <vector>

#include "core/memory.h"
#include "core/threads.h"
#include "kernels/exact_sum.h"
#include "kernels/product_tile.h"
#include "kernels/residue_basis.h"
#include "kernels/simd.h"

namespace qt::kernels {
namespace {

// Bounds the scratch memory at about 4 MB for each modulus.
constexpr int64_t kTileSide = 512;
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
    const double gemms = moduli * (0.05 * (rows + 8) * (columns + 24) * depth + 2000);
    return gemms + (12 + 2 * moduli) * (rows + columns) * depth + (20 + 5 * moduli) * rows * columns;
  }
};

std::vector<BitSpan> bit_spans(Matrix<const Quad> vectors) {
  std::vector<BitSpan> spans(vectors.rows);
  const auto include = [&](int64_t i, int64_t p) {
    const Quad x = vectors(i, p);
    BitSpan& span = spans[i];
    span.finite = span.finite && x.is_finite();
    if (x.is_zero() || !x.is_finite()) return;
    const auto [significand, exponent] = x.parts();
    span.top = std::max(span.top, exponent + 1);
    span.bottom = std::min(span.bottom, exponent - Quad::kFractionBits + trailing_zeros(significand));
  };
  constexpr int64_t group = 16;  // Vectors walked together, which suits either memory order.
  parallel_each(divide_up(vectors.rows, group), grain_for(4 * group * vectors.columns), [&](int64_t g) {
    for (int64_t p = 0; p < vectors.columns; ++p) {
      for (int64_t i = g * group; i < std::min(vectors.rows, (g + 1) * group); ++i) include(i, p);
      if (p % 4096 == 4095) check_interrupt();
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

void multiply_tile(const ProductTile& tile, ProductRoute route) {
  const Costs costs{static_cast<double>(tile.c.rows), static_cast<double>(tile.c.columns),
                    static_cast<double>(tile.depth())};
  const ResidueWidths whole{tile.a.width(), tile.b.width()};
  const bool fits = whole.a <= kMaxWidth && whole.b <= kMaxWidth;
  const ResidueWidths widths = fits ? whole : ResidueWidths{std::min(whole.a, kCutWidth), std::min(whole.b, kCutWidth)};
  const double residue_cost = costs.residues(widths.moduli(tile.depth()));
  const bool automatic = route == ProductRoute::automatic;

  const bool window = automatic ? !fits || costs.window() < residue_cost : route == ProductRoute::window;
  int64_t unsettled = tile.c.rows * tile.c.columns;
  if (window && tile.depth() <= kMaxWindowDepth) {
    multiply_by_window(tile);
    unsettled = count_unsettled(tile.c);
  } else {
    for (int64_t i = 0; i < tile.c.rows; ++i) {
      for (int64_t j = 0; j < tile.c.columns; ++j) tile.c(i, j) = Quad::nan();
    }
  }
  if (automatic ? residue_cost < costs.exact(static_cast<double>(unsettled)) : route == ProductRoute::residues) {
    multiply_by_residues(tile, widths);
  }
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
  const int64_t rows = divide_up(c.rows, divide_up(c.rows, kTileSide));
  const int64_t columns = divide_up(c.columns, divide_up(c.columns, kTileSide));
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

}  // namespace qt::kernels
