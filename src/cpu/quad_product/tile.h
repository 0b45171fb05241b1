// One tile of a quad product, as the routes of quad_product.cpp pass it on.
#pragma once

#include <climits>

#include "cpu/matrix.h"
#include "number/quad.h"

namespace qt::cpu {

// The finite entries of a vector are multiples of 2^bottom, and under 2^top in magnitude. A vector of zeros keeps
// the starting values, which are small enough that sums of them do not overflow.
struct BitSpan {
  int top = INT_MIN / 4;
  int bottom = INT_MAX / 4;
  bool finite = true;

  int width() const { return std::max(0, top - bottom); }
};

// The rows of A, or the columns of B as rows.
struct ProductSide {
  Matrix<const Quad> vectors;
  const BitSpan* spans;

  int64_t count() const { return vectors.rows; }
  int width() const {
    int widest = 1;
    for (int64_t i = 0; i < count(); ++i) widest = std::max(widest, spans[i].width());
    return widest;
  }
};

// Routes read Inf and NaN as zero. An entry whose rounding is not yet settled holds NaN.
struct ProductTile {
  Matrix<Quad> c;
  ProductSide a;
  ProductSide b;

  int64_t depth() const { return a.vectors.columns; }
};

// Writes every entry. The depth is at most kMaxWindowDepth.
void multiply_by_window(const ProductTile& tile);

// How many leading bits of each row and column the residues keep.
struct ResidueWidths {
  int a;
  int b;

  // How many moduli a sum of that many products needs.
  int moduli(int64_t depth) const;
};

// Writes the entries that it settles: all of them, if the widths cut nothing off.
void multiply_by_residues(const ProductTile& tile, ResidueWidths widths);

}  // namespace qt::cpu
