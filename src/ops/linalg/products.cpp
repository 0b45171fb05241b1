// Matrix products.
#include "ops/linalg/products.h"

#include <algorithm>
#include <cmath>

#include "api/literal.h"
#include "api/op.h"
#include "backend/algebra.h"
#include "cpu/batch.h"
#include "cpu/gemm/affine.h"
#include "cpu/map/map.h"
#include "cpu/quad_product/product_sum.h"
#include "cpu/reduce/exact_sum.h"
#include "number/convert.h"
#include "runtime/threads.h"

namespace qt::ops {
namespace {

cpu::ProductRoute quad_route = cpu::ProductRoute::automatic;

// The gradient of B in A B. It lies as B does, so that one of a transposed weight needs no transposing copy.
auto right_factor_rule(const Tensor& b) {
  return [shape = b.shape(), by_columns = b.stride(-2) < b.stride(-1)](In grad, In a) {
    if (!by_columns) return summed_product(mH(a), grad, shape);
    const Shape turned = concatenated(batch_shape(shape), {grad.size(-1), a.size(-1)});
    return mT(summed_product(mT(grad), conj(a), turned));
  };
}

// Both have two dims or more, one dtype, and shapes that agree.
Tensor multiply_matrices(const Tensor& a, const Tensor& b) {
  // A batch times one matrix is one tall product, and so is its gradient.
  if (a.rank() > 2 && b.rank() == 2 && a.numel() > 0) {
    const Tensor tall = multiply_matrices(reshape(a, {a.numel() / a.size(-1), a.size(-1)}), b);
    return named("UnsafeViewBackward0", reshape(tall, concatenated(batch_shape(a), {a.size(-2), b.size(-1)})));
  }
  return Record(a.rank() == 2 && b.rank() == 2 ? "MmBackward0" : "UnsafeViewBackward0",
                backend::matmul(a, b, quad_route))
      .wrt(
          a, [shape = a.shape()](In grad, In b) { return summed_product(grad, mH(b), shape); }, b)
      .wrt(b, right_factor_rule(b), a);
}

void require_ranks(const Tensor& a, const Tensor& b, int64_t first, int64_t second, std::string_view wanted) {
  if (a.rank() != first || b.rank() != second)
    fail(Fault::shape, "needs ", wanted, ", not shapes ", a.shape(), " and ", b.shape(), ".");
}

Tensor dot(const Operand& a, const Operand& b) {
  require_ranks(a, b, 1, 1, "two vectors");
  return matmul(a, b);
}

Tensor vdot(const Operand& a, const Operand& b) { return dot(conj(a), b); }

Tensor mv(const Operand& a, const Operand& b) {
  require_ranks(a, b, 2, 1, "a matrix and a vector");
  return matmul(a, b);
}

Tensor mm(const Operand& a, const Operand& b) {
  require_ranks(a, b, 2, 2, "two matrices");
  return matmul(a, b);
}

void require_batches(const Tensor& a, const Tensor& b) {
  require_ranks(a, b, 3, 3, "two batches of matrices");
  if (a.size(0) != b.size(0))
    fail(Fault::shape, "the batches of shapes ", a.shape(), " and ", b.shape(), " differ in size.");
}

Tensor bmm(const Operand& a, const Operand& b) {
  require_batches(a, b);
  return named("BmmBackward0", matmul(a, b));
}

void require_inner_sizes(const Tensor& a, const Tensor& b) {
  const int64_t rows = b.size(b.rank() == 1 ? 0 : -2);
  if (a.size(-1) != rows) {
    fail(Fault::shape, "cannot multiply shapes ", a.shape(), " and ", b.shape(), ": ",
         counted(a.size(-1), a.rank() == 1 ? "element" : "column"), " against ",
         counted(rows, b.rank() == 1 ? "element" : "row"), ".");
  }
}

Tensor addmm(const Operand& input, const Operand& a, const Operand& b, const Scalar& beta, const Scalar& alpha) {
  const DType dtype = shared_dtype({input, a, b});
  require_ranks(a, b, 2, 2, "two matrices");
  require_inner_sizes(a, b);
  const auto wide = [&](In x) { return widened(settle(x, dtype)); };
  return named("AddmmBackward0", cast(product_sum(wide(input), wide(a), wide(b), beta, alpha), dtype));
}

Tensor baddbmm(const Operand& input, const Operand& a, const Operand& b, const Scalar& beta, const Scalar& alpha) {
  const DType dtype = shared_dtype({input, a, b});
  require_batches(a, b);
  require_inner_sizes(a, b);
  const auto wide = [&](In x) { return widened(settle(x, dtype)); };
  if (!has_quad_precision(dtype) || a.size(0) == 0)
    return named("BaddbmmBackward0", cast(product_sum(wide(input), wide(a), wide(b), beta, alpha), dtype));
  Tensors sums = unbind(broadcast_to(wide(input), {a.size(0), a.size(1), b.size(2)}), 0);
  const Tensors left = unbind(wide(a), 0);
  const Tensors right = unbind(wide(b), 0);
  for (size_t i = 0; i < sums.size(); ++i) {
    check_interrupt();
    sums[i] = product_sum(sums[i], left[i], right[i], beta, alpha);
  }
  return named("BaddbmmBackward0", stack(sums, 0));
}

Tensor outer(const Operand& a, const Operand& b) {
  require_ranks(a, b, 1, 1, "two vectors");
  return unsqueeze(a, 1) * b;
}

Tensor kron(const Operand& a, const Operand& b) {
  Shape left;
  Shape right;
  Shape joined;
  for (int64_t d = std::max(a.rank(), b.rank()); d > 0; --d) {
    const int64_t outside = d <= a.rank() ? a.size(-d) : 1;
    const int64_t inside = d <= b.rank() ? b.size(-d) : 1;
    left.insert(left.end(), {outside, 1});
    right.insert(right.end(), {1, inside});
    joined.push_back(element_count({outside, inside}));
  }
  return reshape(reshape(a, left) * reshape(b, right), joined);
}

// a b - c d. Neither the rounding nor the overflow of a product reaches the result.
Quad product_difference(Quad a, Quad b, Quad c, Quad d) {
  cpu::ExactSum sum;
  sum.add_product(a, b);
  sum.add_product(-c, d);
  return sum.rounded();
}

// Kahan's method, which is within 1.5 ulp (Jeannerod, Louvet and Muller, 2013).
double product_difference(double a, double b, double c, double d) {
  const double rounded = c * d;
  const double result = std::fma(a, b, -rounded) - std::fma(c, d, -rounded);
  return std::isfinite(result) ? result : convert<double>(product_difference(Quad(a), Quad(b), Quad(c), Quad(d)));
}

float product_difference(float a, float b, float c, float d) {
  return static_cast<float>(double{a} * b - double{c} * d);
}

Tensor cross_along(const Tensor& x, const Tensor& y, int64_t dim) {
  const auto term = [&, x = x.alias(), y = y.alias()](int64_t i, int64_t j) {
    const Tensors f{select(x, dim, i), select(y, dim, j), select(x, dim, j), select(y, dim, i)};
    if (!is_floating(x.dtype())) return f[0] * f[1] - f[2] * f[3];
    const auto difference = [](auto... factors) { return product_difference(factors...); };
    return cpu::map_floating(x.dtype(), difference, f[0], f[1], f[2], f[3]);
  };
  return Record("LinalgCrossBackward0", stack({term(1, 2), term(2, 0), term(0, 1)}, dim))
      .wrt(
          x, [dim](In grad, In y) { return cross_along(conj(y), grad, dim); }, y)
      .wrt(
          y, [dim](In grad, In x) { return cross_along(grad, conj(x), dim); }, x);
}

// Without a dim, it takes the first one of size 3.
Tensor cross(const Operand& a, const Operand& b, std::optional<int64_t> dim) {
  const int64_t along =
      dim ? wrap_dim(*dim, a.rank()) : std::find(a.shape().begin(), a.shape().end(), 3) - a.shape().begin();
  if (along >= a.rank() || a.rank() != b.rank() || a.size(along) != 3 || b.size(along) != 3) {
    fail(Fault::shape, "the shapes ", a.shape(), " and ", b.shape(), " do not share a dim of size 3.");
  }
  const DType dtype = shared_dtype({a, b});
  return cross_along(settle(a, dtype), settle(b, dtype), along);
}

// As one real sum, in the way of cpu/gemm/complex_product.cpp.
Tensor complex_product_sum(const Tensor& start, const Tensor& a, const Tensor& b, const Scalar& beta,
                           const Scalar& alpha) {
  const auto interleaved = [](In x) { return reshape(view_as_real(x), {x.size(0), 2 * x.size(1)}); };
  const Tensor blocks = stack({interleaved(b), interleaved(complex(-imag(b), real(b)))}, 1);
  const Tensor parts =
      product_sum(interleaved(start), interleaved(a), reshape(blocks, {2 * b.size(0), 2 * b.size(1)}), beta, alpha);
  return clone(paired(reshape(parts, {a.size(0), b.size(1), 2})));
}

// start + A B in one pass, if the start repeats one row, and the CPU has their type. Otherwise it is undefined.
Tensor product_plus_row(const Tensor& start, const Tensor& a, const Tensor& b) {
  if (!context().device.is_cpu() || start.stride(0) != 0 || start.stride(1) != 1 || start.numel() == 0) return {};
  const auto multiply = [&](auto zero) {
    using T = decltype(zero);
    Tensor result = Tensor::uninitialized(start.shape(), a.dtype());
    cpu::for_each_product<T>(result, a, b, [row = start.read<T>()](auto c, auto left, auto right) {
      cpu::affine_product<T>(c, left, right, row);
    });
    return result;
  };
  return a.dtype() == DType::float32 ? multiply(0.0F) : a.dtype() == DType::float64 ? multiply(0.0) : Tensor();
}

void set_quad_route(const std::string& name) {
  using Route = cpu::ProductRoute;
  if (name != "automatic" && name != "exact" && name != "window" && name != "residues")
    fail(Fault::argument, "there is no route \"", name, "\".");
  quad_route = name == "exact"      ? Route::exact
               : name == "window"   ? Route::window
               : name == "residues" ? Route::residues
                                    : Route::automatic;
}

}  // namespace

Tensor summed_product(const Tensor& a, const Tensor& b, const Shape& shape) {
  const int64_t rank = std::max(a.rank(), b.rank());
  Dims summed;
  for (int64_t d = -rank; d < -2; ++d) {
    const bool lacking = -d > length(shape) || shape[length(shape) + d] == 1;
    if (lacking && -d <= a.rank() && a.size(d) != 1) summed.push_back(d + rank);
  }
  if (summed.empty()) return multiply_matrices(a, b);
  // The summed dims join the inner one.
  const Dims inner = concatenated(summed, {rank - 1});
  const auto folded = [&](In x) {
    return merged_last(reshape(x, concatenated(Shape(rank - x.rank(), 1), x.shape())), inner);
  };
  return reshape(multiply_matrices(folded(a), mT(folded(mT(b)))), shape);
}

Tensor product_sum(const Tensor& start, const Tensor& a, const Tensor& b, const Scalar& beta, const Scalar& alpha) {
  const auto scaled = [](In x, const Scalar& factor, std::string_view name) {
    return factor.complex_value() == Quad(1) ? x : x * factor_for(x.dtype(), factor, name);
  };
  // With beta = 0, even a NaN in the start is left out.
  const Tensor kept = beta.complex_value() == Quad(0) ? where(Tensor::scalar(false, DType::boolean), start, 0) : start;
  const Tensor spread = broadcast_to(kept, concatenated(batch_shape(a), {a.size(-2), b.size(-1)}));
  const bool can_fuse = a.rank() == 2 && !alpha.is_complex() && !beta.is_complex();
  if (a.dtype() == DType::complex256 && can_fuse) return complex_product_sum(spread, a, b, beta, alpha);
  Tensor fused;
  if (can_fuse && a.dtype() == DType::float128) {
    fused = cpu::quad_product_sum(spread, a, b, beta.value(), alpha.value(), quad_route);
  } else if (can_fuse && alpha.value() == 1 && beta.value() == 1) {
    fused = product_plus_row(spread, a, b);
  }
  if (!fused.defined()) return scaled(matmul(a, b), alpha, "alpha") + scaled(spread, beta, "beta");
  return Record("AddmmBackward0", fused)
      .wrt(spread, [=](In grad) { return scaled(grad, beta, "beta"); })
      .wrt(
          a, [=](In grad, In b) { return multiply_matrices(scaled(grad, alpha, "alpha"), mT(b)); }, b)
      .wrt(
          b, [=, rule = right_factor_rule(b)](In grad, In a) { return rule(scaled(grad, alpha, "alpha"), a); }, a);
}

DType shared_dtype(const Tensors& operands) {
  const DType dtype = result_type(operands);
  const Tensor* first = nullptr;
  for (const Tensor& operand : operands) {
    if (operand.is_literal() || has_quad_precision(dtype)) continue;
    if (first != nullptr && real_dtype(operand.dtype()) != real_dtype(first->dtype())) {
      fail(Fault::dtype, "the operands must have one dtype, and are ", first->dtype(), " and ", operand.dtype(),
           ". Cast one of them with $to().");
    }
    first = &operand;
  }
  return dtype;
}

Tensor matmul(const Operand& a, const Operand& b) {
  if (a.rank() == 0 || b.rank() == 0)
    fail(Fault::shape, "cannot multiply shapes ", a.shape(), " and ", b.shape(), ": use `*` for a single number.");
  require_inner_sizes(a, b);
  const DType dtype = shared_dtype({a, b});
  if (dtype == DType::boolean) fail(Fault::dtype, "cannot multiply bool matrices. Cast them to a numeric dtype.");
  const Tensor left = settle(a, dtype);
  const Tensor right = settle(b, dtype);
  Tensor product =
      multiply_matrices(a.rank() == 1 ? unsqueeze(left, 0) : left, b.rank() == 1 ? unsqueeze(right, 1) : right);
  Dims added;
  if (a.rank() == 1) added.push_back(product.rank() - 2);
  if (b.rank() == 1) added.push_back(product.rank() - 1);
  if (added.empty()) return product;
  return named(added.size() == 2 ? "DotBackward0"
               : b.rank() == 1   ? "MvBackward0"
                                 : "SqueezeBackward4",
               drop_dims(product, added, false));
}

const Family kProducts{
    {"matmul(input, other)", matmul, kAutocastNarrow | kGpu | kComplex},
    {"dot(input, tensor)", dot, kPolicyNarrow | kComplex},
    {"vdot(input, other)", vdot, kPolicyNarrow | kComplex},
    {"mv(input, vec)", mv, kPolicyNarrow | kComplex},
    {"mm(input, mat2)", mm, kAutocastNarrow | kGpu | kComplex},
    {"bmm(input, mat2)", bmm, kAutocastNarrow | kGpu | kComplex},
    {"addmm(input, mat1, mat2, beta = 1, alpha = 1)", addmm, kInPlace | kAutocastNarrow | kComplex},
    {"baddbmm(input, batch1, batch2, beta = 1, alpha = 1)", baddbmm, kInPlace | kAutocastNarrow | kComplex},
    {"outer(input, vec2)", outer, kComplex},
    {"kron(input, other)", kron, kComplex},
    {"cross(input, other, dim = none)", cross, kPolicyNarrow | kComplex},
    {"set_quad_route(route)", set_quad_route, kInternal},
};

}  // namespace qt::ops
