// Moving and casting elements. Nothing here records history.
#pragma once

#include <cstddef>

#include "tensor/tensor.h"

namespace qt::cpu {

// Converts `count` elements. Steps are in bytes. No loop drops an imaginary part: only copy() does, with a warning.
using CastLoop = void (*)(std::byte* to, int64_t to_step, const std::byte* from, int64_t from_step, int64_t count);
CastLoop cast_loop(DType to, DType from);

// The source broadcasts to the target, and may share its memory.
void copy(const Tensor& target, const Tensor& source);
void fill(const Tensor& target, const Scalar& value);
Tensor full(Shape shape, const Scalar& value, DType dtype);
// A new contiguous tensor.
Tensor copied(const Tensor& source, DType dtype);
// The source itself, if it is contiguous and of this dtype, or else such a copy.
Tensor packed(const Tensor& source, DType dtype);
// The source itself, if it is of this dtype, or else a copy that is.
Tensor converted(const Tensor& source, DType dtype);

// The real parts of a complex tensor for 0, and the imaginary parts for 1, in its own memory.
Tensor part_of(const Tensor& source, int64_t which);

// A copy of a batch of matrices with zeros above, or below, a diagonal.
Tensor triangle(const Tensor& source, bool lower, int64_t offset);

}  // namespace qt::cpu
