// Sums, means and products, and the handling of `dim` and `keepdim` that all reductions share.
#include <algorithm>

#include "api/op.h"
#include "cpu/map/search.h"
#include "cpu/reduce/reduce.h"
#include "cpu/reduce/scan.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

Shape without_dims(const Shape& shape, const Dims& dims) {
  Shape rest;
  for (int64_t d = 0; d < length(shape); ++d) {
    if (std::find(dims.begin(), dims.end(), d) == dims.end()) rest.push_back(shape[d]);
  }
  return rest;
}

// Elements that lose their fractions, or become truth values, go through a cast and its checks.
Tensor in_category(const Tensor& input, DType dtype) {
  return category(dtype) < category(input.dtype()) ? cast(input, dtype) : input;
}

Tensor sum_over(std::string_view name, const Tensor& input, const Dims& dims, bool keepdim, DType dtype,
                int64_t divisor) {
  Tensor kept = cpu::sum(in_category(input, dtype), dims, dtype, divisor);
  if (divisor > 1 && has_quad_precision(dtype) && cpu::any_infinite(kept)) {
    // The sum may overflow where the mean does not.
    kept = where(isfinite(kept), kept, cpu::sum(cast(input.alias(), dtype) * 0x1p-64, dims, dtype, divisor) * 0x1p64);
  }
  const auto spread = [divisor, kept_shape = kept.shape(), shape = input.shape()](In grad) {
    return broadcast_to(reshape(divisor == 1 ? grad : grad / divisor, kept_shape), shape);
  };
  return Record(name, keepdim ? kept : kept.with_layout(Layout::contiguous(without_dims(kept.shape(), dims))))
      .wrt(input, spread);
}

Tensor nansum(const Tensor& input, const std::optional<Dims>& dims, bool keepdim, std::optional<DType> dtype) {
  return named("NansumBackward0",
               sum(is_inexact(input.dtype()) ? where(isnan(input), 0, input) : input, dims, keepdim, dtype));
}

Tensor nanmean(const Tensor& input, const std::optional<Dims>& dims, bool keepdim, std::optional<DType> dtype) {
  const DType result = dtype.value_or(input.dtype());
  require_inexact(result);
  const Tensor count = sum(eq(input, input), dims, keepdim);
  const Tensor plain = nansum(input, dims, keepdim, compute_dtype(result)) / count;
  if (!cpu::any_infinite(plain)) return cast(plain, result);
  const Tensor shrunk = nansum(cast(input, plain.dtype()) * 0x1p-64, dims, keepdim, {}) / count;
  return cast(where(isinf(plain), shrunk * 0x1p64, plain), result);
}

Tensor count_nonzero(const Tensor& input, const std::optional<Dims>& dim) {
  const Dims dims = reduced_dims(input, dim);
  return drop_dims(cpu::count_nonzero(input, dims), dims, false);
}

// The product of the elements before each one, along the last dim.
Tensor products_before(const Tensor& lanes) {
  const int64_t last = lanes.rank() - 1;
  Shape column = lanes.shape();
  column.back() = 1;
  return slice(cumprod(cat({zeros(column, lanes.dtype()) + 1, lanes}, last), last), last, 0, lanes.size(last));
}

// The gradient multiplies the other elements, and so is right where some are zero.
Tensor prod(const Tensor& input, std::optional<int64_t> dim, bool keepdim, std::optional<DType> dtype) {
  const DType result = total_dtype(input, dtype);
  const Dims dims = reduced_dims(input, dim ? Dims{*dim} : Dims{});
  const Tensor factors = in_category(input, result);
  const Tensor kept =
      Record("ProdBackward0", cpu::product(factors, dims, result))
          .wrt(
              factors,
              [dims](In grad, In x) {
                const Tensor others = products_of_others(merged_last(widened(conj(x)), dims));
                return grad * (dims.size() == 1 ? movedim(others, {-1}, dims) : reshape(others, x.shape()));
              },
              factors);
  return named(dim ? "ProdBackward1" : "ProdBackward0", drop_dims(kept, dims, keepdim));
}

Tensor trace(const Tensor& input) {
  if (input.rank() != 2) fail(Fault::shape, "needs a matrix, not the shape ", input.shape(), ".");
  return named("TraceBackward0", sum(diagonal(input, 0, 0, 1)));
}

}  // namespace

Dims reduced_dims(const Tensor& input, const std::optional<Dims>& dims) {
  if (!dims || dims->empty()) return all_dims(input.rank());
  Dims wrapped = wrap_dims(*dims, input.rank());
  return input.rank() == 0 ? Dims{} : wrapped;
}

// The result is new, so it need not be tracked as a view of `kept`.
Tensor drop_dims(const Tensor& kept, const Dims& dims, bool keepdim) {
  if (keepdim) return kept;
  Layout layout{without_dims(kept.shape(), dims), without_dims(kept.layout().strides, dims), kept.layout().offset};
  return Record("SqueezeBackward1", kept.with_layout(std::move(layout))).wrt(kept, [shape = kept.shape()](In grad) {
    return reshape(grad, shape);
  });
}

DType total_dtype(const Tensor& input, std::optional<DType> dtype) {
  return dtype.value_or(is_inexact(input.dtype()) ? input.dtype() : DType::int64);
}

Tensor products_of_others(const Tensor& lanes) {
  Tensor values = cpu::products_of_others(lanes);
  if (!autograd::is_recorded({lanes})) return values;
  // The composed form gives the gradient. Its own values may overflow halfway.
  return Record("MulBackward0", values)
      .passes_to(products_before(lanes) * flip(products_before(flip(lanes, {-1})), {-1}));
}

int64_t reduced_count(const Tensor& input, const Dims& dims) {
  int64_t count = 1;
  for (const int64_t dim : dims) count *= input.size(dim);
  return count;
}

Tensor sum(const Tensor& input, const std::optional<Dims>& dims, bool keepdim, std::optional<DType> dtype) {
  const DType result = total_dtype(input, dtype);
  return sum_over(dims ? "SumBackward1" : "SumBackward0", input, reduced_dims(input, dims), keepdim, result, 1);
}

Tensor mean(const Tensor& input, const std::optional<Dims>& dims, bool keepdim, std::optional<DType> dtype) {
  const DType result = dtype.value_or(input.dtype());
  require_inexact(result);
  const Dims wrapped = reduced_dims(input, dims);
  return sum_over(dims ? "MeanBackward1" : "MeanBackward0", input, wrapped, keepdim, result,
                  reduced_count(input, wrapped));
}

const Family kReductions{
    {"sum(input, dim = none, keepdim = false, dtype = none)", sum, kOverDims | kComplex},
    {"mean(input, dim = none, keepdim = false, dtype = none)", mean, kOverDims | kComplex},
    {"nansum(input, dim = none, keepdim = false, dtype = none)", nansum, kComplex},
    {"nanmean(input, dim = none, keepdim = false, dtype = none)", nanmean, kComplex},
    {"count_nonzero(input, dim = none)", count_nonzero, kComplex},
    {"prod(input, dim = none, keepdim = false, dtype = none)", prod, kAutocastWide | kComplex},
    {"trace(input)", trace, kAutocastWide | kComplex},
};

}  // namespace qt::ops
