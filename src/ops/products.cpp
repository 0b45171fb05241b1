// Matrix products.
#include <algorithm>

#include "kernels/matmul.h"
#include "ops/literal.h"
#include "ops/ops.h"
#include "ops/registry.h"

namespace qt::ops {
namespace {

kernels::ProductRoute quad_route = kernels::ProductRoute::automatic;

// Both have two dims or more, one dtype, and shapes that agree.
Tensor multiply_matrices(const Tensor& a, const Tensor& b) {
  // A batch times one matrix is one tall product, and so is its gradient.
  if (a.rank() > 2 && b.rank() == 2 && a.numel() > 0) {
    const Tensor tall = multiply_matrices(reshape(a, {a.numel() / a.size(-1), a.size(-1)}), b);
    return named("UnsafeViewBackward0", reshape(tall, concatenated(batch_shape(a), {a.size(-2), b.size(-1)})));
  }
  return Record(a.rank() == 2 && b.rank() == 2 ? "MmBackward0" : "UnsafeViewBackward0",
                kernels::matmul(a, b, quad_route))
      .wrt(
          a, [](In grad, In b) { return multiply_matrices(grad, mT(b)); }, b)
      .wrt(
          b, [](In grad, In a) { return multiply_matrices(mT(a), grad); }, a);
}

void require_ranks(const Tensor& a, const Tensor& b, int64_t first, int64_t second, std::string_view wanted) {
  if (a.rank() != first || b.rank() != second)
    fail(Fault::shape, "needs ", wanted, ", not shapes ", a.shape(), " and ", b.shape(), ".");
}

Tensor dot(const Operand& a, const Operand& b) {
  require_ranks(a, b, 1, 1, "two vectors");
  return matmul(a, b);
}

Tensor mv(const Operand& a, const Operand& b) {
  require_ranks(a, b, 2, 1, "a matrix and a vector");
  return matmul(a, b);
}

Tensor mm(const Operand& a, const Operand& b) {
  require_ranks(a, b, 2, 2, "two matrices");
  return matmul(a, b);
}

Tensor bmm(const Operand& a, const Operand& b) {
  require_ranks(a, b, 3, 3, "two batches of matrices");
  if (a.size(0) != b.size(0))
    fail(Fault::shape, "the batches of shapes ", a.shape(), " and ", b.shape(), " differ in size.");
  return named("BmmBackward0", matmul(a, b));
}

Tensor addmm(const Operand& input, const Operand& a, const Operand& b, const Scalar& beta, const Scalar& alpha) {
  const DType dtype = shared_dtype({input, a, b});
  const auto scaled = [&](const Tensor& x, const Scalar& factor, std::string_view name) {
    return factor.value() == 1 ? x : x * factor_for(dtype, factor, name);
  };
  const Tensor product = scaled(mm(widened(settle(a, dtype)), widened(settle(b, dtype))), alpha, "alpha");
  const Tensor start = broadcast_to(widened(settle(input, dtype)), product.shape());
  // With beta = 0, even a NaN in the input is left out.
  return named("AddmmBackward0",
               cast(product + (beta.value() == 0 ? where(Tensor::scalar(false, DType::boolean), start, 0)
                                                 : scaled(start, beta, "beta")),
                    dtype));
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

// Without a dim, it takes the first one of size 3.
Tensor cross(const Operand& a, const Operand& b, std::optional<int64_t> dim) {
  const int64_t along =
      dim ? wrap_dim(*dim, a.rank()) : std::find(a.shape().begin(), a.shape().end(), 3) - a.shape().begin();
  if (along >= a.rank() || a.rank() != b.rank() || a.size(along) != 3 || b.size(along) != 3) {
    fail(Fault::shape, "the shapes ", a.shape(), " and ", b.shape(), " do not share a dim of size 3.");
  }
  const DType dtype = shared_dtype({a, b});
  const Tensor x = widened(settle(a, dtype));
  const Tensor y = widened(settle(b, dtype));
  const auto term = [&](int64_t i, int64_t j) {
    return select(x, along, i) * select(y, along, j) - select(x, along, j) * select(y, along, i);
  };
  return named("LinalgCrossBackward0", cast(stack({term(1, 2), term(2, 0), term(0, 1)}, along), dtype));
}

void set_quad_route(const std::string& name) {
  using Route = kernels::ProductRoute;
  if (name != "automatic" && name != "exact" && name != "window" && name != "residues")
    fail(Fault::argument, "there is no route \"", name, "\".");
  quad_route = name == "exact"      ? Route::exact
               : name == "window"   ? Route::window
               : name == "residues" ? Route::residues
                                    : Route::automatic;
}

}  // namespace

DType shared_dtype(const Tensors& operands) {
  const DType dtype = result_type(operands);
  const Tensor* first = nullptr;
  for (const Tensor& operand : operands) {
    if (operand.is_literal() || dtype == DType::float128) continue;
    if (first != nullptr && operand.dtype() != first->dtype()) {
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
  const int64_t rows = b.size(b.rank() == 1 ? 0 : -2);
  if (a.size(-1) != rows) {
    fail(Fault::shape, "cannot multiply shapes ", a.shape(), " and ", b.shape(), ": ",
         counted(a.size(-1), a.rank() == 1 ? "element" : "column"), " against ",
         counted(rows, b.rank() == 1 ? "element" : "row"), ".");
  }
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
    {"matmul", matmul}, {"dot", dot},     {"mv", mv},     {"mm", mm},       {"bmm", bmm},
    {"addmm", addmm},   {"outer", outer}, {"kron", kron}, {"cross", cross}, {"set_quad_route", set_quad_route}};

}  // namespace qt::ops
