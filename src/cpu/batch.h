// The matrices of a tensor whose leading dims are a batch.
#pragma once

#include "cpu/complex_matrix.h"
#include "runtime/progress.h"
#include "runtime/threads.h"
#include "tensor/tensor.h"

namespace qt::cpu {

// T is const for reading. The tensor broadcasts to the batch shape.
template <class T>
class Batch {
 public:
  Batch(const Tensor& tensor, const Shape& batch)
      : layout_(tensor.layout().expanded(concatenated(batch, {tensor.size(-2), tensor.size(-1)}))) {
    if constexpr (std::is_const_v<T>) {
      data_ = tensor.read<T>();
    } else {
      data_ = tensor.write<T>();
    }
  }

  Matrix<T> operator[](int64_t index) const {
    const int64_t rows = layout_.rank() - 2;
    T* data = data_ + layout_.start_of(index, rows);
    return {data, layout_.shape[rows], layout_.shape[rows + 1], layout_.strides[rows], layout_.strides[rows + 1]};
  }

 private:
  Layout layout_;
  T* data_;
};

// Calls body(index) for each matrix of a batch, as a step of the progress line. `terms` is the rough number of
// multiplications for one. Small matrices are dealt among the threads. Large ones go in turn, and use the threads
// themselves.
template <class T, class F>
void for_each_matrix(const char* step, int64_t count, double terms, const F& body) {
  constexpr double large = 1e6;
  terms *= kParts<T> * kParts<T>;
  const double nanoseconds = kHasQuadParts<T> ? 1000 + 2 * terms : 100 + terms / 16;
  begin_step(step, terms * static_cast<double>(count));
  if (nanoseconds < large) {
    parallel_each(count, grain_for(static_cast<int64_t>(nanoseconds)), body);
  } else {
    for (int64_t index = 0; index < count; ++index) body(index);
  }
  begin_step(nullptr, 0);
}

// Calls multiply(c, a, b) for each matrix of the result, with those of the operands that broadcast to it.
template <class T, class F>
void for_each_product(const Tensor& result, const Tensor& a, const Tensor& b, const F& multiply) {
  const Shape batch = batch_shape(result);
  const Batch<T> targets(result, batch);
  const Batch<const T> lefts(a, batch);
  const Batch<const T> rights(b, batch);
  const double terms = static_cast<double>(a.size(-2) * b.size(-1)) * static_cast<double>(a.size(-1));
  for_each_matrix<T>("multiplying", element_count(batch), terms,
                     [&](int64_t i) { multiply(targets[i], lefts[i], rights[i]); });
}

}  // namespace qt::cpu
