// Elementwise functions. The driver broadcasts, threads, and casts through small buffers, so that
// a function is compiled only as a contiguous loop over each compute type.
#pragma once

#include <cstring>
#include <functional>
#include <type_traits>
#include <utility>

#include "runtime/function_ref.h"
#include "tensor/tensor.h"

namespace qt::cpu {

struct MapLoop {
  DType consumes;
  DType produces;
  FunctionRef<void(void* out, const void* const* in, int64_t count)> run;
  // In nanoseconds for an element. The slowest quad functions take 100 us, and a range must end soon after an
  // interrupt.
  int64_t cost = has_quad_precision(consumes) ? 64 : 1;
};

using MapInputs = std::initializer_list<std::reference_wrapper<const Tensor>>;

// A new tensor of the inputs' broadcast shape. If `target` has that shape and dtype, and can be written as the inputs
// are read, the result is an alias of it.
Tensor run_map(DType result, MapInputs inputs, const MapLoop& loop, const Tensor& target = {});

template <class T, class F, size_t... I>
Tensor map_inputs(DType result, const F& f, MapInputs inputs, const Tensor& into, std::index_sequence<I...> /*arity*/) {
  using Out = decltype(f((static_cast<void>(I), T{})...));
  const auto loop = [&f](void* out, const void* const* in, int64_t count) {
    const T* const sources[] = {static_cast<const T*>(in[I])...};
    auto* target = static_cast<Out*>(out);
    int64_t i = 0;
    if constexpr (std::is_floating_point_v<RealOf<T>>) {
      // A fixed count and a local target are what compilers need to vectorise at -O2.
      constexpr int width = 16;
      for (; i + width <= count; i += width) {
        Out block[width];
        for (int j = 0; j < width; ++j) block[j] = f(sources[I][i + j]...);
        std::memcpy(target + i, block, sizeof block);
      }
    }
    for (; i < count; ++i) target[i] = f(sources[I][i]...);
  };
  return run_map(result, inputs, {dtype_of<T>(), dtype_of<Out>(), loop}, into);
}

// Calls f on elements cast to T, and stores its values as `result`.
template <class T, class F, class... Inputs>
Tensor map_as(DType result, const F& f, const Inputs&... inputs) {
  return map_inputs<T>(result, f, {inputs...}, {}, std::index_sequence_for<Inputs...>{});
}

// Calls f in the compute type of a floating dtype.
template <class F, class... Inputs>
Tensor map_floating(DType dtype, const F& f, const Inputs&... inputs) {
  return visit_floating(dtype, [&](auto zero) { return map_as<decltype(zero)>(dtype, f, inputs...); });
}

// Calls f in the type of a complex dtype.
template <class F, class... Inputs>
Tensor map_complex(DType dtype, const F& f, const Inputs&... inputs) {
  return visit_complex(dtype, [&](auto zero) { return map_as<decltype(zero)>(dtype, f, inputs...); });
}

// Calls f in the compute type of any real dtype.
template <class F, class... Inputs>
Tensor map(DType dtype, const F& f, const Inputs&... inputs) {
  return visit_computed(dtype, [&](auto zero) { return map_as<decltype(zero)>(dtype, f, inputs...); });
}

// The same for a predicate.
template <class F, class... Inputs>
Tensor test(DType dtype, const F& f, const Inputs&... inputs) {
  return visit_computed(dtype, [&](auto zero) { return map_as<decltype(zero)>(DType::boolean, f, inputs...); });
}

// The type in which +, - and * on a T wrap instead of overflowing.
template <class T>
using Wrapping = std::conditional_t<std::is_same_v<T, int64_t>, uint64_t, T>;

template <class T>
Wrapping<T> wrapping(T x) {
  return static_cast<Wrapping<T>>(x);
}

}  // namespace qt::cpu
