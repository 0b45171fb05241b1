// Sums of exponentials. Each subtracts the largest value first, so that none overflows.
#include "ops/reduce/softmax.h"

#include <atomic>
#include <cmath>
#include <cstring>

#include "api/op.h"
#include "cpu/map/search.h"
#include "cpu/reduce/lanes.h"
#include "cpu/simd/element_kernels.h"
#include "cpu/simd/product_kernels.h"
#include "runtime/threads.h"

namespace qt::ops {
namespace {

// Longer lanes are shared among the threads, and summed with more care.
constexpr int64_t kLongestLane = 1 << 17;

// With no history: the results do not depend on the shift.
Tensor largest(const Tensor& input, const Dims& dims) {
  return reduced_count(input, dims) == 0 ? sum(input.alias(), dims, true) : amax(input.alias(), dims, true);
}

// log(sum(exp(shifted))), where the largest term is 1. Leaving it out of the sum keeps the digits of a result near
// zero.
Tensor log_total(const Tensor& shifted, const Dims& dims) {
  const Tensor tops = eq(shifted, 0);
  return log1p(sum(where(tops, 0, exp(shifted)), dims, true) + (sum(tops, dims, true) - 1));
}

// Each lane in three passes, while it is in cache. The result is undefined if a lane's largest value is not finite.
template <class T>
Tensor by_lanes(const Tensor& input, int64_t dim, bool logarithmic) {
  const Tensor lanes = cpu::as_lanes(input, dim, dtype_of<T>());
  const Tensor result = Tensor::uninitialized(lanes.shape(), lanes.dtype());
  const int64_t size = lanes.size(-1);
  const auto loop = cpu::float_kernels<T>().softmax;
  std::atomic<bool> failed = false;
  parallel_each(cpu::lane_count(lanes), grain_for(size + 64),
                [&, x = lanes.read<T>(), y = result.write<T>()](int64_t lane) {
                  loop(size, x + lane * size, y + lane * size, logarithmic);
                  if (std::isnan(y[lane * size])) failed = true;
                });
  return failed ? Tensor() : cpu::from_lanes(result, dim, input.rank(), input.dtype());
}

Tensor normalized_values(const Tensor& input, const Dims& dims, bool logarithmic) {
  if (!dims.empty() && input.size(dims[0]) <= kLongestLane) {
    Tensor result = visit_floating(input.dtype(), [&](auto zero) {
      if constexpr (std::is_same_v<decltype(zero), Quad>) {
        return Tensor();
      } else {
        return by_lanes<decltype(zero)>(input, dims[0], logarithmic);
      }
    });
    if (result.defined()) return result;
  }
  const Tensor x = widened(input);
  // A lane that is all -Inf has nothing to share out, and gives NaN.
  const Tensor top = largest(x, dims);
  const Tensor shifted = lead_over(x, where(eq(top, Quad::infinity(true)), Quad::nan(), top));
  if (logarithmic) return cast(shifted - log_total(shifted, dims), input.dtype());
  const Tensor powers = exp(shifted);
  return cast(powers / sum(powers, dims, true), input.dtype());
}

// out = f(a, b), in blocks of a fixed size, which compilers vectorise at -O2.
template <class T, class F>
void map_lane(int64_t count, const T* a, const T* b, T* out, const F& f) {
  constexpr int width = 8;
  int64_t i = 0;
  for (; i + width <= count; i += width) {
    T block[width];
#pragma GCC unroll 8
    for (int j = 0; j < width; ++j) block[j] = f(a[i + j], b[i + j]);
    std::memcpy(out + i, block, sizeof block);
  }
  for (; i < count; ++i) out[i] = f(a[i], b[i]);
}

// The formula of softmax_gradient(), on each lane while it is in cache. It has no history.
template <class T>
Tensor gradient_by_lanes(const Tensor& grad, const Tensor& chances, int64_t dim) {
  const Tensor grads = cpu::as_lanes(grad, dim, dtype_of<T>());
  const Tensor lanes = cpu::as_lanes(chances, dim, dtype_of<T>());
  const Tensor result = Tensor::uninitialized(lanes.shape(), lanes.dtype());
  const int64_t size = lanes.size(-1);
  const auto dot = cpu::gemm_kernel<T>().dot;
  parallel_each(cpu::lane_count(lanes), grain_for(size + 64),
                [&, g = grads.read<T>(), y = lanes.read<T>(), all = result.write<T>()](int64_t lane) {
                  const T* p = y + lane * size;
                  T* out = all + lane * size;
                  const T centre = dot(size, g + lane * size, p);
                  map_lane(size, g + lane * size, p, out, [centre](T each, T /*chance*/) { return each - centre; });
                  const T error = dot(size, out, p);
                  map_lane(size, out, p, out, [error](T rough, T chance) { return chance * (rough - error); });
                });
  return cpu::from_lanes(result, dim, grad.rank(), grad.dtype());
}

// The second pass takes out the rounding error of the first, which is all of the gradient where a chance is near 1.
Tensor softmax_gradient(const Tensor& grad, const Tensor& chances, const Dims& dims) {
  if (!autograd::is_recorded({grad, chances}) && !dims.empty() && grad.size(dims[0]) <= kLongestLane) {
    if (compute_dtype(grad.dtype()) == DType::float32) return gradient_by_lanes<float>(grad, chances, dims[0]);
    if (grad.dtype() == DType::float64) return gradient_by_lanes<double>(grad, chances, dims[0]);
  }
  const Tensor rough = grad - sum(grad * chances, dims, true);
  return chances * (rough - sum(rough * chances, dims, true));
}

// The same holds here. A lane that nothing depends on gets 0, even if it is NaN.
Tensor log_softmax_gradient(const Tensor& grad, const Tensor& y, const Dims& dims) {
  const Tensor total = sum(grad, dims, true);
  Tensor chances = exp(y);
  if (!cpu::all_finite(chances)) chances = where(eq(total, 0) & isnan(chances), 0, chances);
  const Tensor rough = grad - chances * total;
  return rough - chances * sum(rough, dims, true);
}

template <bool Logarithmic>
Tensor normalized(const Tensor& given, int64_t dim, std::optional<DType> dtype) {
  const Tensor input = in_dtype(given, dtype);
  require_floating(input.dtype());
  const Dims dims = reduced_dims(input, Dims{dim});
  const Tensor result = normalized_values(input.alias(), dims, Logarithmic);
  const auto rule = [dims](In grad, In y) {
    return Logarithmic ? log_softmax_gradient(grad, y, dims) : softmax_gradient(grad, y, dims);
  };
  return Record(Logarithmic ? "LogSoftmaxBackward0" : "SoftmaxBackward0", result).wrt(input, rule, result);
}

Tensor logsumexp(const Tensor& input, const Dims& dim, bool keepdim) {
  const DType dtype = floating_dtype(input.dtype());
  const Dims dims = reduced_dims(input, dim);
  const Tensor x = cast(input, compute_dtype(dtype));
  const Tensor top = largest(x, dims);
  // Equal infinities share the gradient, as they do that of a maximum.
  const auto rule = [dims, top](In grad, In x) {
    const Tensor powers = exp(lead_over(x, top));
    return grad * (powers / sum(powers, dims, true));
  };
  const Tensor kept = Record("LogsumexpBackward0", top + log_total(lead_over(x.alias(), top), dims)).wrt(x, rule, x);
  return named("LogsumexpBackward0", drop_dims(cast(kept, dtype), dims, keepdim));
}

const Family kSoftmax{
    {"softmax(input, dim, dtype = none)", softmax},
    {"nn.functional.softmax(input, dim, dtype = none)", SameAs{"softmax"}},
    {"log_softmax(input, dim, dtype = none)", log_softmax},
    {"nn.functional.log_softmax(input, dim, dtype = none)", SameAs{"log_softmax"}},
    {"logsumexp(input, dim, keepdim = false)", logsumexp},
    {"special.softmax(input, dim, dtype = none)", SameAs{"softmax"}},
    {"special.log_softmax(input, dim, dtype = none)", SameAs{"log_softmax"}},
    {"special.logsumexp(input, dim, keepdim = false)", SameAs{"logsumexp"}},
};

}  // namespace

Tensor softmax(const Tensor& input, int64_t dim, std::optional<DType> dtype) {
  return normalized<false>(input, dim, dtype);
}

Tensor masked_softmax(const Tensor& input, const Tensor& hidden, const Scalar& blind) {
  const Quad never = Quad::infinity(true);
  const Tensor x = hidden.defined() ? where(hidden, never, input.alias()) : input.alias();
  const Dims dims{x.rank() - 1};
  Tensor result = normalized_values(x, dims, false);
  if (result.numel() > 0 && !cpu::all_finite(select(result, -1, 0)))
    result = where(eq(largest(x, dims), never), blind, result);
  // What is hidden has no chance, and so gets no gradient.
  return Record("SoftmaxBackward0", result)
      .wrt(
          input, [dims](In grad, In y) { return softmax_gradient(grad, y, dims); }, result);
}

Tensor log_softmax(const Tensor& input, int64_t dim, std::optional<DType> dtype) {
  return normalized<true>(input, dim, dtype);
}

}  // namespace qt::ops
