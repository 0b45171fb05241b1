// Whether any element passes a test. It allocates no mask, so a guard for rare values costs little.
#pragma once

#include "runtime/function_ref.h"
#include "tensor/tensor.h"

namespace qt::cpu {

// `found` sees runs of elements, cast to `consumes`, until it returns true.
bool search_runs(const Tensor& input, DType consumes, FunctionRef<bool(const void* run, int64_t count)> found);

// Calls the predicate on elements cast to T.
template <class T, class F>
bool any_as(const Tensor& input, const F& predicate) {
  return search_runs(input, dtype_of<T>(), [&](const void* run, int64_t count) {
    const T* x = static_cast<const T*>(run);
    // Blocks of a fixed size with no early exit are what compilers need to vectorise at -O2.
    constexpr int width = 32;
    int hits = 0;
    int64_t i = 0;
    for (; i + width <= count; i += width) {
      for (int j = 0; j < width; ++j) hits |= static_cast<int>(predicate(x[i + j]));
    }
    for (; i < count; ++i) hits |= static_cast<int>(predicate(x[i]));
    return hits != 0;
  });
}

// The same in the compute type of a floating tensor.
template <class F>
bool any_floating(const Tensor& input, const F& predicate) {
  return visit_floating(input.dtype(), [&](auto zero) { return any_as<decltype(zero)>(input, predicate); });
}

// These two take any dtype.
bool any_infinite(const Tensor& input);
bool all_finite(const Tensor& input);

// Whether a float lies outside an integer dtype's range, or is NaN.
bool any_outside(const Tensor& floats, DType integer);

// Whether a tensor of at most 32 bits holds a value that fills its significand, as rounded values do. Whole numbers
// and short binary fractions, such as 0.375, do not count.
bool any_visibly_rounded(const Tensor& input);

}  // namespace qt::cpu
