// Sums of exponentials. Each subtracts the largest value first, so that none overflows.
#include "core/threads.h"
#include "kernels/lanes.h"
#include "kernels/simd.h"
#include "ops/ops.h"
#include "ops/registry.h"

namespace qt::ops {
namespace {

// With no history: the results do not depend on the shift.
Tensor largest(const Tensor& input, const Dims& dims) {
  return reduced_count(input, dims) == 0 ? sum(input.alias(), dims, true) : amax(input.alias(), dims, true);
}

// Each lane in three passes, while it is in cache.
template <class T>
Tensor by_lanes(const Tensor& input, int64_t dim, bool logarithmic) {
  const Tensor lanes = kernels::as_lanes(input, dim, dtype_of<T>());
  const Tensor result = Tensor::uninitialized(lanes.shape(), lanes.dtype());
  const int64_t size = lanes.size(-1);
  const auto loop = kernels::float_kernels<T>().softmax;
  parallel_each(kernels::lane_count(lanes), grain_for(size + 64),
                [&, x = lanes.read<T>(), y = result.write<T>()](int64_t lane) {
                  loop(size, x + lane * size, y + lane * size, logarithmic);
                });
  return kernels::from_lanes(result, dim, input.rank(), input.dtype());
}

Tensor normalized_values(const Tensor& input, const Dims& dims, bool logarithmic) {
  constexpr int64_t longest_lane = 1 << 17;
  if (input.dtype() != DType::float128 && !dims.empty() && input.size(dims[0]) <= longest_lane) {
    return input.dtype() == DType::float64 ? by_lanes<double>(input, dims[0], logarithmic)
                                           : by_lanes<float>(input, dims[0], logarithmic);
  }
  const Tensor x = widened(input);
  const Tensor shifted = x - largest(x, dims);
  const Tensor powers = exp(shifted);
  if (!logarithmic) return cast(powers / sum(powers, dims, true), input.dtype());
  // The largest term is 1. Leaving it out of the sum keeps the digits of a result near zero.
  const Tensor tops = eq(shifted, 0);
  return cast(shifted - log1p(sum(where(tops, 0, powers), dims, true) + (sum(tops, dims, true) - 1)), input.dtype());
}

template <bool Logarithmic>
Tensor normalized(const Tensor& given, int64_t dim, std::optional<DType> dtype) {
  const Tensor input = in_dtype(given, dtype);
  require_floating(input.dtype());
  const Dims dims = reduced_dims(input, Dims{dim});
  const Tensor result = normalized_values(input.alias(), dims, Logarithmic);
  const auto rule = [dims](In grad, In y) {
    return Logarithmic ? grad - exp(y) * sum(grad, dims, true) : y * (grad - sum(grad * y, dims, true));
  };
  return Record(Logarithmic ? "LogSoftmaxBackward0" : "SoftmaxBackward0", result).wrt(input, rule, result);
}

Tensor logsumexp(const Tensor& input, const Dims& dim, bool keepdim) {
  const DType dtype = floating_dtype(input.dtype());
  const Dims dims = reduced_dims(input, dim);
  const Tensor x = cast(input, compute_dtype(dtype));
  const Tensor top = largest(x, dims);
  const Tensor shift = where(isinf(top), 0, top);
  return named("LogsumexpBackward0",
               drop_dims(cast(log(sum(exp(x - shift), dims, true)) + shift, dtype), dims, keepdim));
}

const Family kSoftmax{{"softmax", softmax}, {"log_softmax", log_softmax}, {"logsumexp", logsumexp}};

}  // namespace

Tensor softmax(const Tensor& input, int64_t dim, std::optional<DType> dtype) {
  return normalized<false>(input, dim, dtype);
}

Tensor log_softmax(const Tensor& input, int64_t dim, std::optional<DType> dtype) {
  return normalized<true>(input, dim, dtype);
}

}  // namespace qt::ops
