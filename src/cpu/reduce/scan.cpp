#include "cpu/reduce/scan.h"

#include "cpu/reduce/accumulators.h"
#include "cpu/reduce/lanes.h"
#include "number/math.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// Calls body(first, end) on the flat indices of each lane.
template <class F>
void for_each_lane(const Tensor& lanes, const F& body) {
  const int64_t size = lanes.size(-1);
  parallel_each(lane_count(lanes), grain_for(size * element_size(lanes.dtype())),
                [&](int64_t lane) { body(lane * size, (lane + 1) * size); });
}

// out[first] = start(first) in each lane, and after it out[i] = step(state, i). Indices are flat.
template <class Out, class Start, class Step>
Tensor scan(const Tensor& lanes, const Start& start, const Step& step) {
  Tensor result = Tensor::uninitialized(lanes.shape(), dtype_of<Out>());
  Out* out = result.write<Out>();
  for_each_lane(lanes, [&](int64_t first, int64_t end) {
    auto state = start(first);
    out[first] = convert<Out>(state);
    for (int64_t i = first + 1; i < end; ++i) {
      if (i % (1 << 16) == 0) check_interrupt();
      state = step(state, i);
      out[i] = convert<Out>(state);
    }
  });
  return result;
}

template <class State>
Tensor accumulate(const Tensor& input, int64_t dim, DType result) {
  using T = typename State::Element;
  const Tensor lanes = as_lanes(input, dim, dtype_of<T>());
  const Tensor totals = Tensor::uninitialized(lanes.shape(), lanes.dtype());
  for_each_lane(lanes, [x = lanes.read<T>(), y = totals.write<T>()](int64_t first, int64_t end) {
    State state;
    for (int64_t i = first; i < end; ++i) {
      if (i % (1 << 16) == 0) check_interrupt();
      state.add(x[i], i);
      y[i] = convert<T>(state.value());
    }
  });
  return from_lanes(totals, dim, input.rank(), result);
}

}  // namespace

Tensor running_sum(const Tensor& input, int64_t dim, DType result) {
  if (is_complex(result)) {
    if (input.rank() == 0) return copied(input, result);
    return running_sum(converted(input, result).as_parts(), dim, real_dtype(result)).as_complex();
  }
  return visit_computed(result, [&](auto zero) { return accumulate<Sum<decltype(zero)>>(input, dim, result); });
}

Tensor running_product(const Tensor& input, int64_t dim, DType result) {
  const auto multiply = [&](auto zero) { return accumulate<Product<decltype(zero)>>(input, dim, result); };
  return is_complex(result) ? visit_complex(result, multiply) : visit_computed(result, multiply);
}

Tensor products_of_others(const Tensor& input) {
  const Tensor lanes = packed(input, compute_dtype(input.dtype()));
  const Tensor result = Tensor::uninitialized(lanes.shape(), lanes.dtype());
  visit_inexact(lanes.dtype(), [&](auto zero) {
    using T = decltype(zero);
    for_each_lane(lanes, [x = lanes.read<T>(), y = result.write<T>()](int64_t first, int64_t end) {
      std::vector<LongProduct<Carried<T>>> before(end - first);
      for (int64_t i = 1; i < end - first; ++i) before[i] = before[i - 1] * convert<Carried<T>>(x[first + i - 1]);
      LongProduct<Carried<T>> after;
      for (int64_t i = end - 1; i >= first; --i) {
        y[i] = convert<T>((before[i - first] * after).value());
        after = after * convert<Carried<T>>(x[i]);
      }
    });
  });
  return converted(result, input.dtype());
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
  const Tensor values = visit_inexact(a.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const auto term = [x = b.read<T>()](int64_t i) { return convert<Carried<T>>(x[i]); };
    return scan<T>(b, term, [&, factor = a.read<T>()](Carried<T> y, int64_t i) {
      return convert<Carried<T>>(factor[i]) * y + term(i);
    });
  });
  return from_lanes(values, dim, terms.rank(), terms.dtype());
}

}  // namespace qt::cpu
