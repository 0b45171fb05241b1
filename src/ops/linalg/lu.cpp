// A = P L U as LAPACK lays it out: unscaled, with pivots that count from 1.
#include "linalg/solve/lu.h"

#include <numeric>

#include "backend/copy.h"
#include "number/convert.h"
#include "number/decimal.h"
#include "ops/linalg/linalg.h"

namespace qt::ops {
namespace {

// For each row of L U, the row of A that it is.
Tensor row_order(const Tensor& pivots, int64_t rows) {
  const Tensor swaps = cpu::packed(pivots, DType::int64);
  const int64_t steps = swaps.size(-1);
  Shape shape = swaps.shape();
  shape.back() = rows;
  Tensor order = Tensor::uninitialized(shape, DType::int64);
  const auto* swap = swaps.read<int64_t>();
  auto* first = order.write<int64_t>();
  for (int64_t* lane = first; lane != first + order.numel(); lane += rows, swap += steps) {
    std::iota(lane, lane + rows, 0);
    for (int64_t i = 0; i < steps; ++i) {
      if (swap[i] < 1 || swap[i] > rows) fail(Fault::index, "a pivot must be from 1 to ", rows, ", not ", swap[i], ".");
      std::swap(lane[i], lane[swap[i] - 1]);
    }
  }
  return order;
}

// P' B, or P B.
Tensor permuted(const Tensor& b, const Tensor& order, bool to_factor_order) {
  const Tensor column = unsqueeze(order, -1);
  const Shape shape = broadcast_shapes(b.shape(), column.shape());
  const Selection rows = along(broadcast_to(column, shape), length(shape) - 2);
  if (to_factor_order) return pick(broadcast_to(b, shape), rows);
  Tensor result = zeros(shape, b.dtype());
  put(result, rows, b, false);
  return result;
}

// For a square matrix, L'^-1 M U'^-1, where M joins the lower part of L' grad to the upper part of grad U'. The rest of
// a wide U or a tall L is a solve with the other factor, whose gradient it adds to.
Tensor lu_gradient(const Tensor& grad, const Tensor& lu) {
  const int64_t k = std::min(lu.size(-2), lu.size(-1));
  const auto corner = [k](In x) { return rows_of(columns_of(x, 0, k), 0, k); };
  const Tensor square = corner(lu);
  Tensor to_l = tril(corner(grad), -1);
  Tensor to_u = triu(corner(grad));
  Tensor rest;
  if (lu.size(-1) > k) {
    rest = divide_left(mH(square), Side::unit_upper, columns_of(grad, k, lu.size(-1) - k));
    to_l = to_l - matmul(rest, mH(columns_of(lu, k, rest.size(-1))));
  } else if (lu.size(-2) > k) {
    rest = divide_right(rows_of(grad, k, lu.size(-2) - k), mH(square), Side::lower);
    to_u = to_u - matmul(mH(rows_of(lu, k, rest.size(-2))), rest);
  }
  const Tensor middle = tril(matmul(mH(tril(square, -1)), to_l) + to_l, -1) + triu(matmul(to_u, mH(triu(square))));
  const Tensor first = divide_right(divide_left(mH(square), Side::unit_upper, middle), mH(square), Side::lower);
  return rest.defined() ? cat({first, rest}, lu.size(-1) > k ? -1 : -2) : first;
}

// Factors A, and returns the most that a column grew.
template <class T>
Quad factor_and_measure(cpu::Matrix<T> a, int64_t* pivots) {
  const auto before = linalg::column_sizes(cpu::Matrix<const T>(a), false);
  linalg::factor_lu(a, pivots);
  const auto after = linalg::column_sizes(cpu::Matrix<const T>(a), true);
  RealOf<T> growth = 1;
  for (int64_t j = 0; j < a.columns; ++j) growth = before[j] > 0 ? std::max(growth, after[j] / before[j]) : growth;
  return convert<Quad>(growth);
}

// This layout has no place for exchanges of columns, so growth can only be reported.
void warn_of_growth(const Tensor& a, const std::vector<Quad>& growths) {
  constexpr int64_t three_digits = 1000;
  const Quad limit = std::max(three_digits, linalg::tolerable_growth(std::min(a.size(-2), a.size(-1))));
  const auto worst = std::max_element(growths.begin(), growths.end());
  if (worst == growths.end() || *worst <= limit) return;
  const std::string harm = worst->is_finite()
                               ? text("grew ", significant_text(*worst, 2), " times, and so may their rounding errors")
                               : text("overflow ", a.dtype());
  warn("precision", text("the factors of ", matrix_name(a, worst - growths.begin()), " ", harm,
                         ". linalg$solve(), inv() and det() take a stable route."));
}

Tensors factor(const Tensor& a, bool pivot) {
  require_matrix(a);
  if (!pivot) fail(Fault::unsupported, "LU without pivoting is not available, as on PyTorch's CPU.");
  require_finite(a);
  const int64_t steps = std::min(a.size(-2), a.size(-1));
  const Tensor lu = backend::copied(a, a.dtype());
  const Tensor swaps = Tensor::uninitialized(concatenated(batch_shape(a), {steps}), DType::int64);
  auto* first = swaps.write<int64_t>();
  require_room(matrix_count(a), sizeof(Quad));
  std::vector<Quad> growths(matrix_count(a));
  visit_inexact(a.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const Batch<T> matrices(lu, batch_shape(a));
    for_each_matrix<T>("LU", matrix_count(a), factor_terms(a) / 3,
                       [&](int64_t i) { growths[i] = factor_and_measure(matrices[i], first + i * steps); });
  });
  warn_of_growth(a, growths);
  const Tensor pivots = cast(swaps + 1, DType::int32);
  const auto rule = [swaps](In grad, In x) {
    return permuted(lu_gradient(grad, x), row_order(swaps + 1, x.size(-2)), false);
  };
  return {Record("LinalgLuFactorExBackward0", lu).wrt(a, rule, lu), pivots};
}

Value lu_factor(const Tensor& a, bool pivot) {
  const Tensors factors = factor(a, pivot);
  const int64_t k = factors[1].size(-1);
  require_regular(rows_of(columns_of(factors[0], 0, k), 0, k), Side::upper);
  return parts({"LU", "pivots"}, factors);
}

void require_pivots_of(const Tensor& factors, const Tensor& pivots) {
  if (pivots.shape() != concatenated(batch_shape(factors), {std::min(factors.size(-2), factors.size(-1))}))
    fail(Fault::shape, "pivots of shape ", pivots.shape(), " do not belong to factors of shape ", factors.shape(), ".");
}

Value lu_unpack(const Tensor& lu, const Indices& pivots, bool unpack_data, bool unpack_pivots) {
  require_matrix(lu);
  const int64_t rows = lu.size(-2);
  const int64_t k = std::min(rows, lu.size(-1));
  Tensors results{zeros({0}, lu.dtype()), zeros({0}, lu.dtype()), zeros({0}, lu.dtype())};
  if (unpack_pivots) {
    require_pivots_of(lu, pivots);
    results[0] = permuted(eye(rows, {}, lu.dtype()), row_order(pivots, rows), false);
  }
  if (unpack_data) {
    results[1] = named("LinalgLuBackward0", tril(columns_of(lu, 0, k), -1) + eye(rows, k, lu.dtype()));
    results[2] = named("LinalgLuBackward0", triu(rows_of(lu, 0, k)));
  }
  return parts({"P", "L", "U"}, results);
}

Value lu(const Tensor& a, bool pivot) {
  const Tensors factors = factor(a, pivot);
  return lu_unpack(factors[0], {factors[1]}, true, true);
}

Tensor lu_solve(const Operand& factors, const Indices& pivots, const Operand& rhs, bool left, bool adjoint) {
  require_square(factors);
  require_system(factors, rhs, left);
  require_pivots_of(factors, pivots);
  const DType dtype = linalg_dtype({factors, rhs});
  const Tensor lu = settle(factors, dtype);
  require_regular(lu, Side::upper);
  require_regular(lu, Side::unit_lower);
  const Tensor order = row_order(pivots, lu.size(-1));
  // The solves below only transpose, so an adjoint conjugates both sides.
  const auto conjugated = [adjoint](In x) { return adjoint ? conj(x) : x; };
  const Tensor b = conjugated(left ? settle(rhs, dtype) : mT(settle(rhs, dtype)));
  const Tensor x =
      left != adjoint
          ? divide_left(lu, Side::upper, divide_left(lu, Side::unit_lower, permuted(b, order, true)))
          : permuted(divide_left(mT(lu), Side::unit_upper, divide_left(mT(lu), Side::lower, b)), order, false);
  return named("LinalgLuSolveBackward0", conjugated(left ? x : clone(mT(x))));
}

const Family kLu{
    {"linalg.lu(A, pivot = true)", lu, kAutocastWide | kComplex},
    {"linalg.lu_factor(A, pivot = true)", lu_factor, kAutocastWide | kComplex},
    {"lu_unpack(LU_data, LU_pivots, unpack_data = true, unpack_pivots = true)", lu_unpack,
     kFunction | kAutocastWide | kComplex},
    {"linalg.lu_solve(LU, pivots, B, left = true, adjoint = false)", lu_solve, kAutocastWide | kComplex},
};

}  // namespace
}  // namespace qt::ops
