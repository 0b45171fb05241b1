// The passes of normalization and its gradient, in float and double.
#pragma once

#include "cpu/simd/vector.h"

namespace qt::cpu {
namespace {

template <class T>
struct NormalizationLoops {
  using V = Vector<T>;
  using Sums = std::array<double, 2>;

  template <int Bytes = Level::kBytes>
  [[gnu::always_inline]] static T lane_total(typename VectorType<T, Bytes>::Type x) {
    if constexpr (Bytes == 2 * sizeof(T)) {
      return x[0] + x[1];
    } else {
      typename VectorType<T, Bytes / 2>::Type halves[2];
      std::memcpy(halves, &x, sizeof x);
      return lane_total<Bytes / 2>(halves[0] + halves[1]);
    }
  }

  // Calls f(zero, place, place in its run) on each whole vector, and each element after them. The zero has its type.
  template <class F>
  [[gnu::always_inline]] static void for_each(EqualRuns runs, const F& f) {
    for (int64_t run = 0, start = 0; run < runs.count; ++run, start += runs.stride) {
      int64_t i = 0;
      for (; i + kWidth<T> <= runs.length; i += kWidth<T>) f(V{}, start + i, i);
      for (; i < runs.length; ++i) f(T{}, start + i, i);
    }
  }

  // The same for f(first sum, second sum, place, place in its run). Short sums in T go into compensated ones in double.
  template <class F>
  [[gnu::always_inline]] static Sums sum_each(EqualRuns runs, const F& f) {
    constexpr int short_sum = 32;
    Sums totals{};
    Sums errors{};
    V vectors[2] = {};
    T scalars[2] = {};
    int terms = 0;
    const auto carry = [&]() __attribute__((always_inline)) {
#pragma GCC unroll 2
      for (int k = 0; k < 2; ++k) {
        const double term = (lane_total(vectors[k]) + scalars[k]) - errors[k];
        const double total = totals[k] + term;
        errors[k] = total - total == 0 ? (total - totals[k]) - term : 0;
        totals[k] = total;
        vectors[k] = V{};
        scalars[k] = 0;
      }
      terms = 0;
    };
    for_each(
        runs, [&](auto zero, int64_t at, int64_t i) __attribute__((always_inline)) {
          if constexpr (std::is_same_v<decltype(zero), T>) {
            f(scalars[0], scalars[1], at, i);
          } else {
            f(vectors[0], vectors[1], at, i);
          }
          if (++terms == short_sum) carry();
        });
    if (terms > 0) carry();
    return totals;
  }

  template <class U>
  [[gnu::always_inline]] static U standard(const T* x, Standardizer<T> by) {
    return (load<U>(x) - by.centre - by.residual) * by.scale;
  }

  static Sums moments(EqualRuns runs, const T* x, T centre) {
    return sum_each(runs, [=](auto& sum, auto& squares, int64_t at, int64_t) {
      const auto deviation = load<std::decay_t<decltype(sum)>>(x + at) - centre;
      sum += deviation;
      squares += deviation * deviation;
    });
  }

  template <bool Each>
  static void apply(EqualRuns runs, const T* x, Standardizer<T> by, const T* weight, const T* bias, T* y) {
    for_each(runs, [=, factor = *weight, shift = *bias](auto zero, int64_t at, int64_t i) {
      using U = decltype(zero);
      const U z = standard<U>(x + at, by);
      store(y + at, Each ? z * load<U>(weight + i) + load<U>(bias + i) : z * factor + shift);
    });
  }

  template <bool Each>
  static Sums project(EqualRuns runs, const T* x, Standardizer<T> by, const T* weight, const T* grad, T* weight_grad,
                      T* bias_grad) {
    const Sums sums = sum_each(runs, [=](auto& sum, auto& along, int64_t at, int64_t i) {
      using U = std::decay_t<decltype(sum)>;
      const U z = standard<U>(x + at, by);
      U g = load<U>(grad + at);
      if (Each) {
        store(weight_grad + i, load<U>(weight_grad + i) + g * z);
        store(bias_grad + i, load<U>(bias_grad + i) + g);
        g *= load<U>(weight + i);
      }
      sum += g;
      along += g * z;
    });
    if (Each) return sums;
    *bias_grad += static_cast<T>(sums[0]);
    *weight_grad += static_cast<T>(sums[1]);
    return {sums[0] * *weight, sums[1] * *weight};
  }

  template <bool Each>
  static void remainder(EqualRuns runs, const T* x, Standardizer<T> by, const T* weight, const T* grad,
                        std::array<T, 2> means, T* x_grad) {
    for_each(runs, [=, factor = *weight, mean = means[0], along = means[1]](auto zero, int64_t at, int64_t i) {
      using U = decltype(zero);
      const U g = Each ? load<U>(grad + at) * load<U>(weight + i) : load<U>(grad + at) * factor;
      store(x_grad + at, (g - mean - standard<U>(x + at, by) * along) * by.scale);
    });
  }

  static constexpr NormalizationKernel<T> table() {
    return {moments, {apply<false>, apply<true>}, {project<false>, project<true>}, {remainder<false>, remainder<true>}};
  }
};

}  // namespace
}  // namespace qt::cpu
