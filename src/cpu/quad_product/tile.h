// One tile of a quad product, and the routes that make it.
#pragma once

#include <climits>

#include "cpu/gemm/gemm.h"
#include "cpu/quad_product/guards.h"
#include "cpu/quad_product/residue_basis.h"
#include "runtime/function_ref.h"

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
  bool is_finite() const {
    return std::all_of(spans, spans + count(), [](const BitSpan& span) { return span.finite; });
  }
};

// An entry whose rounding is not yet settled holds NaN.
struct ProductTile {
  Matrix<Quad> c;
  ProductSide a;
  ProductSide b;

  int64_t depth() const { return a.vectors.columns; }
};

// Cuts a product that is not empty into tiles whose residues take at most that much memory, which is 1 MB or more.
void for_each_tile(Matrix<Quad> c, Matrix<const Quad> a, Matrix<const Quad> b, int64_t scratch_bytes,
                   FunctionRef<void(const ProductTile&)> visit);

// Of two rows.
Quad exact_dot(Matrix<const Quad> x, Matrix<const Quad> y);

// Writes every entry. The depth is at most kMaxWindowDepth.
void multiply_by_window(const ProductTile& tile);
// As gemm() does, from B's transpose.
void update_by_window(Matrix<Quad> c, Matrix<const Quad> a, Matrix<const Quad> b, Update update,
                      const Guards<Quad>& guards);

// The most bits that residues can keep of a row or column.
constexpr int kMaxWidth = kMaxOperandLimbs * kLimbBits;

// How many leading bits of each row and column the residues keep.
struct ResidueWidths {
  int a;
  int b;

  // How many moduli a sum of that many products needs.
  int moduli(int64_t depth) const;
  int64_t scratch_bytes(int64_t rows, int64_t columns, int64_t depth) const;
};

// Writes the entries that it settles: all of them, if the widths cut nothing off. Inf and NaN are read as zero.
// To subtract, they must cut nothing.
void multiply_by_residues(const ProductTile& tile, ResidueWidths widths, Update update = Update::assign,
                          const Guards<Quad>& guards = {});

}  // namespace qt::cpu
