// The products of factorizations, which need not be correctly rounded. Residues are exact, and take a tile if its rows
// and columns span few enough bits to make them the faster. The window dot takes any other.
#include "cpu/gemm/gemm.h"
#include "cpu/quad_product/costs.h"
#include "cpu/quad_product/tile.h"
#include "cpu/reduce/exact_sum.h"

namespace qt::cpu {
namespace {

// Residues may take this much scratch memory, or more in proportion to the operands.
constexpr int64_t kLeastScratchBytes = int64_t{14} << 20;
constexpr int64_t kScratchBytesPerEntry = 14;

void update_exactly(Matrix<Quad> c, Matrix<const Quad> a, Matrix<const Quad> b, Update update) {
  const bool subtract = update == Update::subtract;
  for (int64_t i = 0; i < c.rows; ++i) {
    for (int64_t j = 0; j < c.columns; ++j) {
      ExactSum sum;
      if (subtract) sum.add(c(i, j));
      for (int64_t p = 0; p < a.columns; ++p) sum.add_product(subtract ? -a(i, p) : a(i, p), b(p, j));
      c(i, j) = sum.rounded();
    }
  }
}

void update_tile(const ProductTile& tile, Update update, const Guards<Quad>& guards) {
  const ResidueWidths widths{tile.a.width(), tile.b.width()};
  const Costs costs(tile.c.rows, tile.c.columns, tile.depth());
  const bool held = std::max(widths.a, widths.b) <= kMaxWidth && tile.a.is_finite() && tile.b.is_finite();
  if (!held || costs.window() < costs.residues(widths.moduli(tile.depth())))
    return update_by_window(tile.c, tile.a.vectors, tile.b.vectors, update, guards);
  multiply_by_residues(tile, widths, update, guards);
}

void update_quads(Matrix<Quad> c, Matrix<const Quad> a, Matrix<const Quad> b, Update update,
                  const Guards<Quad>& guards) {
  if (c.rows == 0 || c.columns == 0) return;
  // The lanes of the window dot run along the rows of C.
  if (c.columns < kLanes && c.rows > c.columns)
    return update_quads(c.transposed(), b.transposed(), a.transposed(), update, guards);
  // Measuring the operands is wasted if even ordinary ones would go to the window dot.
  constexpr int ordinary_moduli = 12;
  const Costs costs(c.rows, c.columns, a.columns);
  if (costs.window() < costs.residues(ordinary_moduli)) return update_by_window(c, a, b.transposed(), update, guards);
  const int64_t entries = c.rows * c.columns + (c.rows + c.columns) * a.columns;
  for_each_tile(c, a, b, std::max(kLeastScratchBytes, kScratchBytesPerEntry * entries),
                [&](const ProductTile& tile) { update_tile(tile, update, guards); });
}

}  // namespace

template <>
void gemm<Quad>(Matrix<Quad> c, Matrix<const Quad> a, Matrix<const Quad> b, Update update) {
  // Too few sums to fill the lanes.
  if (std::max(c.rows, c.columns) <= 2 || a.columns == 0) return update_exactly(c, a, b, update);
  update_quads(c, a, b, update, {});
}

void subtract_product(Matrix<Quad> c, Matrix<const Quad> a, Matrix<const Quad> b, const Guards<Quad>& guards) {
  update_quads(c, a, b, Update::subtract, guards);
}

}  // namespace qt::cpu
