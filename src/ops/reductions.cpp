// Sums and means, and the handling of `dim` and `keepdim` that all reductions share.
#include <algorithm>

#include "kernels/reduce.h"
#include "ops/ops.h"
#include "ops/registry.h"

namespace qt::ops {
namespace {

Shape without_dims(const Shape& shape, const Dims& dims) {
  Shape rest;
  for (int64_t d = 0; d < length(shape); ++d) {
    if (std::find(dims.begin(), dims.end(), d) == dims.end()) rest.push_back(shape[d]);
  }
  return rest;
}

Tensor sum_over(std::string_view name, const Tensor& input, const Dims& dims, bool keepdim, DType dtype,
                int64_t divisor) {
  const Tensor kept = kernels::sum(dtype == DType::boolean ? cast(input, dtype) : input, dims, dtype, divisor);
  const auto spread = [divisor, kept_shape = kept.shape(), shape = input.shape()](In grad) {
    return broadcast_to(reshape(divisor == 1 ? grad : grad / divisor, kept_shape), shape);
  };
  return Record(name, keepdim ? kept : kept.with_layout(Layout::contiguous(without_dims(kept.shape(), dims))))
      .wrt(input, spread);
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

int64_t reduced_count(const Tensor& input, const Dims& dims) {
  int64_t count = 1;
  for (const int64_t dim : dims) count *= input.size(dim);
  return count;
}

Tensor sum(const Tensor& input, const std::optional<Dims>& dims, bool keepdim, std::optional<DType> dtype) {
  const DType result = dtype.value_or(is_floating(input.dtype()) ? input.dtype() : DType::int64);
  return sum_over(dims ? "SumBackward1" : "SumBackward0", input, reduced_dims(input, dims), keepdim, result, 1);
}

Tensor mean(const Tensor& input, const std::optional<Dims>& dims, bool keepdim, std::optional<DType> dtype) {
  const DType result = dtype.value_or(input.dtype());
  if (!is_floating(result)) fail(Fault::dtype, "needs a floating tensor or a floating `dtype`, not ", result, ".");
  const Dims wrapped = reduced_dims(input, dims);
  return sum_over(dims ? "MeanBackward1" : "MeanBackward0", input, wrapped, keepdim, result,
                  reduced_count(input, wrapped));
}

const Family kReductions{{"sum", sum}, {"mean", mean}};

}  // namespace qt::ops
