// Solving with a triangle.
#include "linalg/solve/triangular.h"

#include "ops/linalg/linalg.h"
#include "ops/linalg/products.h"

namespace qt::ops {
namespace {

bool is_upper(Side side) { return side == Side::upper || side == Side::unit_upper; }
bool is_unit(Side side) { return side == Side::unit_lower || side == Side::unit_upper; }

Side side_of(bool upper, bool unit) {
  return unit ? (upper ? Side::unit_upper : Side::unit_lower) : (upper ? Side::upper : Side::lower);
}

Side flipped(Side side) { return side_of(!is_upper(side), is_unit(side)); }

// The entries that a solve reads.
Tensor entries_read(const Tensor& a, Side side) {
  const int64_t offset = is_unit(side) ? 1 : 0;
  return is_upper(side) ? triu(a, offset) : tril(a, -offset);
}

Tensor substitute_on_host(const Tensor& a, Side side, const Tensor& b, const Shape& shape) {
  const Shape batch = batch_shape(shape);
  Tensor x = Tensor::uninitialized(shape, a.dtype());
  cpu::copy(x, b);
  visit_inexact(a.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const Batch<const T> triangles(a, batch);
    const Batch<T> solutions(x, batch);
    const double terms = static_cast<double>(a.size(-1) * a.size(-1)) * static_cast<double>(b.size(-1)) / 2;
    for_each_matrix<T>("substituting", matrix_count(x), terms, [&](int64_t i) {
      linalg::solve_triangular(triangles[i], is_upper(side) ? linalg::Triangle::upper : linalg::Triangle::lower,
                               is_unit(side) ? linalg::Diagonal::unit : linalg::Diagonal::stored, solutions[i]);
    });
  });
  return x;
}

Tensor substitute(const Tensor& a, Side side, const Tensor& b) {
  const Shape shape = concatenated(broadcast_shapes(batch_shape(a), batch_shape(b)), {b.size(-2), b.size(-1)});
  return backend::solve_triangular(a, is_upper(side), is_unit(side), b, shape,
                                   [&] { return substitute_on_host(a, side, b, shape); });
}

Tensor solve_triangular(const Operand& matrix, const Operand& rhs, bool upper, bool left, bool unitriangular) {
  require_square(matrix);
  require_system(matrix, rhs, left);
  const DType dtype = linalg_dtype({matrix, rhs});
  const Tensor a = settle(matrix, dtype);
  const Tensor b = settle(rhs, dtype);
  const Side side = side_of(upper, unitriangular);
  require_regular(a, side);
  return named("LinalgSolveTriangularBackward0", left ? divide_left(a, side, b) : divide_right(b, a, side));
}

Value triangular_solve(const Operand& b, const Operand& a, bool upper, bool transpose, bool unitriangular) {
  require_square(a);
  const Tensor x = solve_triangular(transpose ? Operand(mT(a)) : a, b, upper != transpose, true, unitriangular);
  const Shape shape = concatenated(batch_shape(x), {a.size(-1), a.size(-1)});
  return parts({"solution", "cloned_coefficient"}, {x, clone(broadcast_to(settle(a, x.dtype()), shape))});
}

const Family kTriangular{
    {"linalg.solve_triangular(A, B, upper, left = true, unitriangular = false)", solve_triangular,
     kAutocastWide | kGpu | kComplex},
    {"triangular_solve(input, A, upper = true, transpose = false, unitriangular = false)", triangular_solve,
     kAutocastWide | kComplex},
};

}  // namespace

Tensor divide_left(const Tensor& a, Side side, const Tensor& b) {
  Tensor x = substitute(a, side, b);
  autograd::record_jointly(
      "LinalgSolveTriangularBackward0", {x}, {a, b}, {a, x},
      [side](const Tensors& grads, const Tensors& saved, const std::vector<bool>& wanted) {
        const Tensor to_b = divide_left(mH(saved[0]), flipped(side), grads[0]);
        if (!wanted[0]) return Tensors{{}, to_b};
        return Tensors{entries_read(summed_product(-to_b, mH(saved[1]), saved[0].shape()), side), to_b};
      });
  return x;
}

Tensor divide_right(const Tensor& b, const Tensor& a, Side side) {
  return clone(mT(divide_left(mT(a), flipped(side), mT(b))));
}

void require_regular(const Tensor& a, Side side) {
  if (!is_surely_finite(a)) require_finite(entries_read(a.alias(), side));
  if (is_unit(side)) return;
  const Tensor zero_places = cpu::nonzero(flattened(eq(clone(main_diagonal(a.alias())), 0)));
  if (zero_places.numel() == 0) return;
  const auto first = zero_places.at(0).to<int64_t>();
  fail(Fault::singular, matrix_name(a, first / a.size(-1)), " is singular: pivot ", first % a.size(-1) + 1,
       " is zero.");
}

}  // namespace qt::ops
