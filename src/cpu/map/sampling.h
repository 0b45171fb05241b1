// Filling a tensor with random draws, in row order and as PyTorch's CPU kernels make them.
#pragma once

#include "runtime/random.h"
#include "runtime/threads.h"
#include "tensor/tensor.h"

namespace qt::cpu {

// A new tensor whose i-th element, in row order, is draw(i).
template <class F>
Tensor drawn(const Shape& shape, const F& draw) {
  using T = decltype(draw(int64_t{}));
  Tensor result = Tensor::uninitialized(shape, dtype_of<T>());
  T* out = result.write<T>();
  for (int64_t i = 0, count = result.numel(); i < count; ++i) {
    if (i % 4096 == 4095) check_interrupt();
    out[i] = draw(i);
  }
  return result;
}

// In [low, high), for a floating dtype.
Tensor uniform(const Shape& shape, DType dtype, Quad low, Quad high, Generator& generator);
// Whether each of the float32 draws from [0, 1) that uniform() would make reaches the bound.
Tensor draws_at_least(const Shape& shape, float bound, Generator& generator);
// PyTorch takes another route for a target that is not contiguous.
Tensor normal(const Shape& shape, DType dtype, Quad mean, Quad deviation, bool contiguous, Generator& generator);
// With rate 1.
Tensor exponential(const Shape& shape, DType dtype, Generator& generator);
// int64 values from `low` on, out of `range` of them. A range of 0 stands for 2^64.
Tensor integers(const Shape& shape, int64_t low, uint64_t range, Generator& generator);
Tensor permutation(int64_t count, Generator& generator);
// For finite rates that are not negative.
Tensor poisson(const Tensor& rates, Generator& generator);

}  // namespace qt::cpu
