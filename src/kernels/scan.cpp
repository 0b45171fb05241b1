#include "kernels/scan.h"

#include "core/math.h"
#include "core/threads.h"
#include "kernels/lanes.h"
#include "kernels/map.h"

namespace qt::kernels {
namespace {

template <class T>
using Accumulator = std::conditional_t<std::is_same_v<T, float>, double, Wrapping<T>>;

// out[first] = start(first) in each lane, and after it out[i] = step(state, i). Indices are flat.
template <class Out, class Start, class Step>
Tensor scan(const Tensor& lanes, const Start& start, const Step& step) {
  Tensor result = Tensor::uninitialized(lanes.shape(), dtype_of<Out>());
  Out* out = result.write<Out>();
  const int64_t size = lanes.size(-1);
  parallel_each(lane_count(lanes), grain_for(size * element_size(lanes.dtype()) / 2), [&](int64_t lane) {
    auto state = start(lane * size);
    out[lane * size] = static_cast<Out>(state);
    for (int64_t i = lane * size + 1; i < (lane + 1) * size; ++i) {
      if (i % (1 << 16) == 0) check_interrupt();
      state = step(state, i);
      out[i] = static_cast<Out>(state);
    }
  });
  return result;
}

template <class F>
Tensor accumulate(const Tensor& input, int64_t dim, DType result, const F& combine) {
  const Tensor lanes = as_lanes(input, dim, compute_dtype(result));
  const Tensor totals = visit_computed(result, [&](auto zero) {
    using T = decltype(zero);
    const auto term = [x = lanes.read<T>()](int64_t i) { return static_cast<Accumulator<T>>(x[i]); };
    return scan<T>(lanes, term, [&](Accumulator<T> total, int64_t i) { return combine(total, term(i)); });
  });
  return from_lanes(totals, dim, input.rank(), result);
}

}  // namespace

Tensor running_sum(const Tensor& input, int64_t dim, DType result) {
  return accumulate(input, dim, result, [](auto a, auto b) { return a + b; });
}

Tensor running_product(const Tensor& input, int64_t dim, DType result) {
  return accumulate(input, dim, result, [](auto a, auto b) { return a * b; });
}

Tensor running_extreme(const Tensor& input, int64_t dim, bool largest) {
  const Tensor lanes = as_lanes(input, dim, compute_dtype(input.dtype()));
  const int64_t size = lanes.size(-1);
  const Tensor positions = visit_computed(input.dtype(), [&](auto zero) {
    const auto* x = lanes.read<decltype(zero)>();
    return scan<int64_t>(
        lanes, [](int64_t) { return int64_t{0}; },
        [&](int64_t best, int64_t i) {
          const auto value = x[i - i % size + best];
          return math::isnan(x[i]) || (largest ? x[i] >= value : x[i] <= value) ? i % size : best;
        });
  });
  return from_lanes(positions, dim, input.rank(), DType::int64);
}

Tensor recurrence(const Tensor& factors, const Tensor& terms, int64_t dim) {
  const Tensor a = as_lanes(factors, dim, compute_dtype(terms.dtype()));
  const Tensor b = as_lanes(terms, dim, a.dtype());
  const Tensor values = visit_floating(a.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const auto term = [x = b.read<T>()](int64_t i) { return static_cast<Accumulator<T>>(x[i]); };
    return scan<T>(b, term, [&, factor = a.read<T>()](Accumulator<T> y, int64_t i) { return factor[i] * y + term(i); });
  });
  return from_lanes(values, dim, terms.rank(), terms.dtype());
}

}  // namespace qt::kernels
