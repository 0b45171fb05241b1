#include "cpu/quad_product/tile.h"

#include <vector>

#include "cpu/reduce/exact_sum.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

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
  constexpr int64_t walked_together = 64;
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

}  // namespace

void for_each_tile(Matrix<Quad> c, Matrix<const Quad> a, Matrix<const Quad> b, int64_t scratch_bytes,
                   FunctionRef<void(const ProductTile&)> visit) {
  const std::vector<BitSpan> row_spans = bit_spans(a);
  const std::vector<BitSpan> column_spans = bit_spans(b.transposed());
  const ResidueWidths widths{std::min(kMaxWidth, ProductSide{a, row_spans.data()}.width()),
                             std::min(kMaxWidth, ProductSide{b.transposed(), column_spans.data()}.width())};
  // Each tile converts its own rows and columns, so a large one is faster, up to this side.
  constexpr int64_t side = 1024;
  int64_t down = divide_up(c.rows, side);
  int64_t across = divide_up(c.columns, side);
  while (widths.scratch_bytes(divide_up(c.rows, down), divide_up(c.columns, across), a.columns) > scratch_bytes)
    ++(c.rows * across > c.columns * down ? down : across);
  const int64_t rows = divide_up(c.rows, down);
  const int64_t columns = divide_up(c.columns, across);
  for (int64_t i = 0; i < c.rows; i += rows) {
    for (int64_t j = 0; j < c.columns; j += columns) {
      const Matrix<Quad> target = c.block(i, j, std::min(rows, c.rows - i), std::min(columns, c.columns - j));
      visit({target,
             {a.row_range(i, target.rows), &row_spans[i]},
             {b.column_range(j, target.columns).transposed(), &column_spans[j]}});
    }
  }
}

Quad exact_dot(Matrix<const Quad> x, Matrix<const Quad> y) {
  constexpr int64_t between_checks = 1 << 16;
  ExactSum sum;
  for (int64_t p = 0; p < x.columns && !sum.is_nan(); ++p) {
    sum.add_product(x(0, p), y(0, p));
    if (p % between_checks == between_checks - 1) check_interrupt();
  }
  return sum.rounded();
}

}  // namespace qt::cpu
