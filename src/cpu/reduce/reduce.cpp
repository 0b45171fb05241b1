#include "cpu/reduce/reduce.h"

#include <algorithm>
#include <memory>

#include "cpu/map/copy.h"
#include "cpu/map/search.h"
#include "cpu/reduce/accumulators.h"
#include "cpu/reduce/exact_sum.h"
#include "cpu/simd/element_kernels.h"
#include "number/math.h"
#include "runtime/threads.h"

namespace qt::cpu {
namespace {

// The input as [outer, reduced, inner], contiguous.
struct Folded {
  Tensor data;
  int64_t outer = 1;
  int64_t reduced = 1;
  int64_t inner = 1;
  Shape result_shape;

  Folded(const Tensor& input, const Dims& dims) : result_shape(input.shape()) {
    Dims kept;
    Dims gone;
    for (int64_t d = 0; d < input.rank(); ++d) {
      (std::find(dims.begin(), dims.end(), d) != dims.end() ? gone : kept).push_back(d);
    }
    for (const int64_t d : gone) reduced *= std::exchange(result_shape[d], 1);
    // Any split of the kept dims around the reduced ones will do. One may need no copy.
    const auto order_for = [&](int64_t split) {
      Dims order = kept;
      order.insert(order.begin() + split, gone.begin(), gone.end());
      return input.layout().permuted(order);
    };
    int64_t split = 0;
    while (split < length(kept) && !order_for(split).is_contiguous()) ++split;
    for (int64_t i = 0; i < length(kept); ++i) (i < split ? outer : inner) *= input.size(kept[i]);
    data = packed(input.with_layout(order_for(split)), input.dtype());
  }
};

constexpr int64_t kChunk = 2048;

// Elements of the input as T: in place if they are stored so, and else through a buffer.
template <class T>
class Reader {
 public:
  explicit Reader(const Tensor& data)
      : data_(data.read()),
        width_(element_size(data.dtype())),
        cast_(data.dtype() == dtype_of<T>() ? nullptr : cast_loop(dtype_of<T>(), data.dtype())) {}

  bool is_in_place() const { return cast_ == nullptr; }
  const T* operator()(int64_t first, int64_t count, T* buffer) const {
    if (cast_ == nullptr) return reinterpret_cast<const T*>(data_) + first;
    cast_(reinterpret_cast<std::byte*>(buffer), sizeof(T), data_ + first * width_, width_, count);
    return buffer;
  }

 private:
  const std::byte* data_;
  int64_t width_;
  CastLoop cast_;
};

// Sums of floats have SIMD loops.
using FloatSum = PlainSum<float, double>;

// For lanes so short that the bookkeeping of tasks would take longer than their elements.
template <class Reducer, class Finish>
void reduce_short_lanes(const Folded& input, const Finish& finish) {
  using T = typename Reducer::Element;
  const Reader<T> read(input.data);
  const int64_t together = kChunk / input.reduced;
  parallel_each(divide_up(input.outer, together), std::is_same_v<T, Quad> ? 1 : 8, [&](int64_t part) {
    T buffer[kChunk];
    const int64_t end = std::min(input.outer, (part + 1) * together);
    const T* x = read(part * together * input.reduced, (end - part * together) * input.reduced, buffer);
    for (int64_t lane = part * together; lane < end; ++lane) {
      Reducer state;
      for (int64_t i = 0; i < input.reduced; ++i) state.add(*x++, i);
      finish(lane, state);
    }
  });
}

// A reducer is shaped like those of accumulators.h. `finish(index, state)` stores one result.
template <class Reducer, class Finish>
void reduce(const Folded& input, const Finish& finish) {
  if (input.inner == 1 && input.reduced > 0 && input.reduced < 32) return reduce_short_lanes<Reducer>(input, finish);
  using T = typename Reducer::Element;
  const Reader<T> read(input.data);
  constexpr int64_t cost = std::is_same_v<RealOf<T>, Quad> ? 16 : 1;
  // A task takes a tile of results through one segment of the reduced dim. Segments are only cut
  // where there are too few tiles to occupy the threads.
  const int64_t tiles_across = divide_up(input.inner, sizeof(Reducer) > 64 ? 8 : kChunk);
  const int64_t tiles = input.outer * tiles_across;
  if (tiles == 0) return;
  const int64_t tile = divide_up(input.inner, tiles_across);
  constexpr int64_t enough_tasks = 64;
  const int64_t segment =
      std::max(std::max<int64_t>(64, grain_for(cost * tile)), divide_up(input.reduced, divide_up(enough_tasks, tiles)));
  const int64_t segments = std::max<int64_t>(1, divide_up(input.reduced, segment));

  const auto add_run = [&](Reducer& state, int64_t origin, int64_t begin, int64_t end, T* buffer) {
    constexpr int64_t ways = Reducer::kWays;
    for (; begin < end; begin += kChunk) {
      const int64_t count = std::min(kChunk, end - begin);
      const T* x = read(origin + begin, count, buffer);
      int64_t i = 0;
      if constexpr (std::is_same_v<Reducer, FloatSum>) {
        state.total += element_kernels().sums.sum_floats(count, x);
        i = count;
      } else if (ways > 1 && count >= 4 * ways) {
        Reducer partial[ways];
        for (; i + ways <= count; i += ways) {
#pragma GCC unroll 8
          for (int w = 0; w < ways; ++w) partial[w].add(x[i + w], begin + i + w);
        }
        for (const Reducer& part : partial) state.merge(part);
      }
      for (; i < count; ++i) state.add(x[i], begin + i);
      if (begin % (kChunk << 10) == (kChunk << 9)) check_interrupt();
    }
  };
  const auto add_rows = [&](Reducer* states, int64_t width, int64_t origin, int64_t begin, int64_t end, T* buffer) {
    const int64_t together = std::is_same_v<Reducer, FloatSum> && read.is_in_place() ? 64 : 1;
    for (int64_t r = begin; r < end; r += together) {
      const T* x = read(origin + r * input.inner, width, buffer);
      if constexpr (std::is_same_v<Reducer, FloatSum>) {
        element_kernels().sums.add_rows({x, std::min(together, end - r), width, input.inner, 1}, &states->total);
      } else {
        for (int64_t j = 0; j < width; ++j) states[j].add(x[j], r);
      }
      if ((r - begin) % 4096 == 2048) check_interrupt();
    }
  };
  const auto first_of = [&](int64_t t) { return t % tiles_across * tile; };
  const auto width_of = [&](int64_t t) { return std::min(tile, input.inner - first_of(t)); };
  const auto finish_tile = [&](int64_t t, const Reducer* states) {
    for (int64_t j = 0; j < width_of(t); ++j) finish(t / tiles_across * input.inner + first_of(t) + j, states[j]);
  };

  std::vector<Reducer> partials(segments > 1 ? tiles * segments * tile : 0);
  parallel_for(tiles * segments, grain_for(cost * tile * std::min(segment, input.reduced) + 8),
               [&](int64_t first, int64_t last) {
                 T buffer[kChunk];
                 std::vector<Reducer> own(segments > 1 ? 0 : tile);
                 for (int64_t task = first; task < last; ++task) {
                   const int64_t t = task / segments;
                   const int64_t begin = task % segments * segment;
                   const int64_t end = std::min(input.reduced, begin + segment);
                   const int64_t origin = t / tiles_across * input.reduced * input.inner + first_of(t);
                   const int64_t width = width_of(t);
                   Reducer* states = segments > 1 ? &partials[task * tile] : own.data();
                   std::uninitialized_default_construct_n(states, width);
                   if (input.inner == 1) add_run(*states, origin, begin, end, buffer);
                   if (input.inner > 1) add_rows(states, width, origin, begin, end, buffer);
                   if (segments == 1) finish_tile(t, states);
                 }
               });
  for (int64_t t = 0; segments > 1 && t < tiles; ++t) {
    Reducer* states = &partials[t * segments * tile];
    for (int64_t s = 1; s < segments; ++s) {
      for (int64_t j = 0; j < width_of(t); ++j) states[j].merge(states[s * tile + j]);
    }
    finish_tile(t, states);
  }
}

// For reducers with one result, `value()`.
template <class Reducer, class F>
Tensor reduce_to_values(const Folded& input, DType dtype, const F& value_of) {
  using Out = decltype(value_of(std::declval<const Reducer&>()));
  const Tensor result = Tensor::uninitialized(input.result_shape, dtype_of<Out>());
  Out* out = result.write<Out>();
  reduce<Reducer>(input, [&](int64_t index, const Reducer& state) { out[index] = value_of(state); });
  return converted(result, dtype);
}

struct QuadSum {
  using Element = Quad;
  static constexpr int kWays = 1;
  ExactSum total;

  QuadSum() {}  // NOLINT(modernize-use-equals-default): see ExactSum.
  void add(Quad x, int64_t /*position*/) { total.add(x); }
  void merge(const QuadSum& other) { total.add(other.total); }
};

template <class T, bool Largest>
struct Best {
  using Element = T;
  static constexpr int kWays = 1;
  T value = 0;
  int64_t position = -1;

  void add(T x, int64_t at) {
    // Written so that a NaN in x counts as better, and a NaN in value stays.
    if (position < 0 || (!(Largest ? x <= value : x >= value) && !math::isnan(value))) {
      value = x;
      position = at;
    }
  }
  void merge(const Best& later) { add(later.value, later.position); }
};

template <class T, bool Largest>
Extreme find_extreme(const Folded& input) {
  const Tensor values = Tensor::uninitialized(input.result_shape, dtype_of<T>());
  const Tensor positions = Tensor::uninitialized(input.result_shape, DType::int64);
  T* value = values.write<T>();
  auto* position = positions.write<int64_t>();
  reduce<Best<T, Largest>>(input, [&](int64_t index, const Best<T, Largest>& best) {
    value[index] = best.value;
    position[index] = best.position;
  });
  return {converted(values, input.data.dtype()), positions};
}

}  // namespace

Tensor sum(const Tensor& input, const Dims& dims, DType result, int64_t divisor) {
  if (is_complex(result)) {
    const bool has_parts = is_complex(input.dtype());
    const Tensor sums = sum(has_parts ? input.as_parts() : input, dims, real_dtype(result), divisor);
    return has_parts ? sums.as_complex() : converted(sums, result);
  }
  const Folded folded(input, dims);
  const auto count = static_cast<double>(divisor);
  return visit_computed(result, [&](auto zero) {
    using T = decltype(zero);
    if constexpr (std::is_same_v<T, Quad>) {
      return reduce_to_values<QuadSum>(folded, result, [&](const auto& s) {
        return divisor == 1 ? s.total.rounded() : s.total.rounded() / divisor;
      });
    } else if constexpr (std::is_same_v<T, int64_t>) {
      return reduce_to_values<Sum<T>>(folded, result, [](const auto& s) { return static_cast<int64_t>(s.value()); });
    } else {
      Tensor sums = reduce_to_values<Sum<T>>(folded, result, [&](const auto& s) { return s.value() / count; });
      // A partial sum of doubles may overflow where the whole does not.
      if (std::is_same_v<T, float> || all_finite(sums)) return sums;
      return converted(sum(input, dims, DType::float128, divisor), result);
    }
  });
}

Tensor product(const Tensor& input, const Dims& dims, DType result) {
  const Folded folded(input, dims);
  const auto multiply = [&](auto zero) {
    using T = Carried<decltype(zero)>;
    return reduce_to_values<Product<T>>(folded, result, [](const auto& p) { return static_cast<T>(p.value()); });
  };
  return is_complex(result) ? visit_complex(result, multiply) : visit_computed(result, multiply);
}

Extreme extreme(const Tensor& input, const Dims& dims, bool largest) {
  const Folded folded(input, dims);
  return visit_computed(input.dtype(), [&](auto zero) {
    return largest ? find_extreme<decltype(zero), true>(folded) : find_extreme<decltype(zero), false>(folded);
  });
}

Tensor count_nonzero(const Tensor& input, const Dims& dims) {
  return reduce_to_values<PlainSum<bool, int64_t>>(Folded(input, dims), DType::int64,
                                                   [](const auto& s) { return s.total; });
}

}  // namespace qt::cpu
