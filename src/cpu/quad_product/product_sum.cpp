// The sum is one longer product, [alpha A, beta I] [B; C], so it has the routes and the bits of any other.
#include "cpu/quad_product/product_sum.h"

#include <algorithm>

#include "cpu/batch.h"
#include "cpu/map/copy.h"
#include "cpu/map/map.h"
#include "cpu/map/search.h"
#include "cpu/reduce/exact_sum.h"
#include "number/math.h"

namespace qt::cpu {
namespace {

// One or two matrices whose exact sum is alpha A, or none.
Tensors scaled_parts(const Tensor& a, Quad alpha) {
  if (alpha == 1) return {a};
  const Quad least = math::ldexp(float_format(DType::float128).smallest_normal(), Quad::kFractionBits + 1);
  const auto error = [&](Quad x) {
    if (x.is_zero() || !x.is_finite() || alpha.is_zero()) return Quad::zero();
    if (!(alpha * x).is_finite() || math::abs(alpha * x) < least) return Quad::nan();
    ExactSum sum;
    sum.add_product(alpha, x);
    sum.add(-(alpha * x));
    return sum.rounded();
  };
  const auto rounded = [&](Quad x) { return alpha * x; };
  const Tensor high = map_as<Quad>(DType::float128, rounded, a);
  const Tensor low = map_as<Quad>(DType::float128, error, a);
  if (!any_as<Quad>(low, [](Quad x) { return !x.is_zero(); })) return {high};
  return all_finite(low) ? Tensors{high, low} : Tensors{};
}

void copy_block(Matrix<Quad> to, Matrix<const Quad> from) {
  if (to.row_stride < to.column_stride) return copy_block(to.transposed(), from.transposed());
  parallel_each(from.rows, grain_for(4 * from.columns), [&](int64_t i) {
    for (int64_t j = 0; j < from.columns; ++j) to(i, j) = from(i, j);
  });
}

// `lefts` are the parts of alpha A.
void multiply_and_add(Matrix<Quad> result, Matrix<const Quad> c, const std::vector<Matrix<const Quad>>& lefts,
                      Matrix<const Quad> b, Quad beta, ProductRoute route) {
  const int64_t depth = length(lefts) * b.rows;
  // Equal rows of C, as a bias has, need one more term. Otherwise each row needs its own, so they go in bands, which
  // about double the depth.
  const bool shared = c.row_stride == 0;
  const int64_t band = shared ? c.rows : std::min(c.rows, std::clamp<int64_t>(depth, 16, 512));
  const int64_t terms = depth + (shared ? 1 : band);
  const Buffer<Quad> left_buffer(band * terms);
  const Buffer<Quad> right_buffer(terms * c.columns);
  const auto left = Matrix<Quad>::row_major(left_buffer.data(), band, terms);
  const auto right = b.row_stride < b.column_stride
                         ? Matrix<Quad>::row_major(right_buffer.data(), c.columns, terms).transposed()
                         : Matrix<Quad>::row_major(right_buffer.data(), terms, c.columns);
  for (int64_t part = 0; part < length(lefts); ++part) copy_block(right.row_range(part * b.rows, b.rows), b);
  for (int64_t i = 0; i < band; ++i) {
    for (int64_t p = depth; p < terms; ++p) left(i, p) = shared || p == depth + i ? beta : Quad::zero();
  }
  for (int64_t first = 0; first < c.rows; first += band) {
    check_interrupt();
    const int64_t rows = std::min(band, c.rows - first);
    const int64_t added = shared ? 1 : rows;
    for (int64_t part = 0; part < length(lefts); ++part)
      copy_block(left.block(0, part * b.rows, rows, b.rows), lefts[part].row_range(first, rows));
    // An infinity would spoil other rows through the zeros of the identity, so it is added afterwards.
    for (int64_t i = 0; i < added; ++i) {
      for (int64_t j = 0; j < c.columns; ++j) right(depth + i, j) = c(first + i, j).is_finite() ? c(first + i, j) : 0;
    }
    quad_product(result.row_range(first, rows), left.block(0, 0, rows, depth + added),
                 right.row_range(0, depth + added), route);
    for (int64_t i = first; i < first + rows; ++i) {
      for (int64_t j = 0; j < c.columns; ++j) {
        if (!c(i, j).is_finite()) result(i, j) += beta * c(i, j);
      }
    }
  }
}

}  // namespace

Tensor quad_product_sum(const Tensor& c, const Tensor& a, const Tensor& b, Quad beta, Quad alpha, ProductRoute route) {
  const Tensors parts = scaled_parts(a, alpha);
  if (parts.empty() || !alpha.is_finite() || !beta.is_finite() || (parts.size() > 1 && !all_finite(b))) return {};
  Tensor result = Tensor::uninitialized({a.size(0), b.size(1)}, DType::float128);
  if (result.numel() == 0) return result;
  const auto matrix = [](const Tensor& x) { return Batch<const Quad>(x, {})[0]; };
  std::vector<Matrix<const Quad>> lefts;
  for (const Tensor& part : parts) lefts.push_back(matrix(part));
  multiply_and_add(Batch<Quad>(result, {})[0], matrix(c), lefts, matrix(b), beta, route);
  return result;
}

}  // namespace qt::cpu
