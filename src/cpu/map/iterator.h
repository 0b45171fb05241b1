// The one walk over strided tensors. It is not a template: only the loops that it calls are.
#pragma once

#include <cstddef>

#include "runtime/function_ref.h"
#include "tensor/tensor.h"

namespace qt::cpu {

constexpr int kMaxOperands = 5;

// `count` elements of each operand, `steps` bytes apart. Operand 0 is the one written.
struct Run {
  std::byte* data[kMaxOperands];
  int64_t steps[kMaxOperands];
  int64_t count;
};

// Visits every element of `target` once, with the matching elements of the sources, which
// broadcast to its shape. `cost` is the rough time for one element in nanoseconds.
void for_each_run(const Tensor& target, const Tensors& sources, int64_t cost, FunctionRef<void(const Run&)> loop);

// The same on one thread and in row order, for loops whose writes may collide.
void for_each_run_in_order(const Tensor& target, const Tensors& sources, FunctionRef<void(const Run&)> loop);

}  // namespace qt::cpu
