#include "cpu/nn/resampling.h"

#include <cstring>
#include <numeric>

#include "cpu/map/copy.h"
#include "cpu/simd/shuffle.h"
#include "number/bits.h"
#include "runtime/memory.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

template <class T>
struct WeightedTerms {
  const int64_t* sources;
  const T* weights;
  int64_t count;  // At least 1.
};

// Makes `Ways` values at once, to share the reading of the terms. A value is an element or a vector of them.
template <class Value, int Ways, class T>
[[gnu::always_inline]] inline void sum_weighted(T* to, int64_t to_step, const T* from, int64_t from_step,
                                                int64_t source_step, WeightedTerms<T> terms) {
  const auto term = [&](int64_t t, int way) {
    Value value;
    std::memcpy(&value, from + terms.sources[t] * source_step + way * from_step, sizeof value);
    return value * terms.weights[t];
  };
  Value sums[Ways];
#pragma GCC unroll 8
  for (int way = 0; way < Ways; ++way) sums[way] = term(0, way);
  for (int64_t t = 1; t < terms.count; ++t) {
#pragma GCC unroll 8
    for (int way = 0; way < Ways; ++way) sums[way] += term(t, way);
  }
#pragma GCC unroll 8
  for (int way = 0; way < Ways; ++way) std::memcpy(to + way * to_step, &sums[way], sizeof(Value));
}

constexpr int kResampledWays = 8;

// One element of each of `count` lanes, which lie these steps apart.
template <class T>
[[gnu::always_inline]] inline void resample_lanes(T* to, int64_t to_step, const T* from, int64_t from_step,
                                                  int64_t source_step, int64_t count, WeightedTerms<T> terms) {
  int64_t i = 0;
  if (terms.count == 0) {
    for (; i < count; ++i) to[i * to_step] = T{};
  }
  if constexpr (!std::is_same_v<T, Quad>) {
    using Values = typename VectorType<T, 16>::Type;
    constexpr int64_t width = 16 / sizeof(T);
    if (to_step == 1 && from_step == 1) {
      for (; i + kResampledWays * width <= count; i += kResampledWays * width)
        sum_weighted<Values, kResampledWays>(to + i, width, from + i, width, source_step, terms);
      for (; i + width <= count; i += width) sum_weighted<Values, 1>(to + i, 0, from + i, 0, source_step, terms);
    }
    for (; i + kResampledWays <= count; i += kResampledWays)
      sum_weighted<T, kResampledWays>(to + i * to_step, to_step, from + i * from_step, from_step, source_step, terms);
  }
  for (; i < count; ++i) sum_weighted<T, 1>(to + i * to_step, 0, from + i * from_step, 0, source_step, terms);
}

}  // namespace

Resampling Resampling::transposed() const {
  require_room(source_size + 1, 2 * sizeof(int64_t));
  Resampling result{size(), std::vector<int64_t>(source_size + 1), std::vector<int64_t>(sources.size()),
                    Tensor::uninitialized(weights.shape(), weights.dtype())};
  for (const int64_t source : sources) ++result.bounds[source + 1];
  std::partial_sum(result.bounds.begin(), result.bounds.end(), result.bounds.begin());
  std::vector<int64_t> next = result.bounds;
  const int64_t bytes = element_size(weights.dtype());
  const std::byte* from = weights.read();
  std::byte* to = result.weights.write();
  for (int64_t i = 0; i < size(); ++i) {
    for (int64_t t = bounds[i]; t < bounds[i + 1]; ++t) {
      const int64_t place = next[sources[t]]++;
      result.sources[place] = i;
      std::memcpy(to + place * bytes, from + t * bytes, bytes);
    }
  }
  return result;
}

Tensor resampled(const Tensor& input, int64_t dim, const Resampling& resampling) {
  const Tensor source = packed(input, input.dtype());
  Shape shape = input.shape();
  const int64_t in = shape[dim];
  const int64_t out = shape[dim] = resampling.size();
  Tensor result = Tensor::uninitialized(shape, input.dtype());
  if (result.numel() == 0) return result;
  const int64_t outer = element_count({shape.begin(), shape.begin() + dim});
  const int64_t inner = result.numel() / outer / out;
  // Along the last dim, the lanes that are made together are whole rows.
  const int64_t rows = inner == 1 ? kResampledWays : 1;
  const int64_t grain = grain_for(rows * inner * divide_up(length(resampling.sources), out) / 2);
  visit_floating(input.dtype(), [&](auto zero) {
    using T = decltype(zero);
    const T* weights = resampling.weights.read<T>();
    const T* from = source.read<T>();
    T* to = result.write<T>();
    parallel_for(divide_up(outer, rows) * out, grain, [&](int64_t begin, int64_t end) {
      const int64_t* bounds = resampling.bounds.data();
      const int64_t* sources = resampling.sources.data();
      for (int64_t row = begin / out * rows, i = begin % out, left = end - begin; left > 0; --left) {
        const WeightedTerms<T> terms{sources + bounds[i], weights + bounds[i], bounds[i + 1] - bounds[i]};
        if (inner == 1) {
          resample_lanes(to + row * out + i, out, from + row * in, in, 1, std::min(rows, outer - row), terms);
        } else {
          resample_lanes(to + (row * out + i) * inner, 1, from + row * in * inner, 1, inner, inner, terms);
        }
        if (++i < out) continue;
        i = 0;
        row += rows;
      }
    });
  });
  return result;
}

}  // namespace qt::cpu
