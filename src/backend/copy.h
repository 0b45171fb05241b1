// Copies, on the GPU if it has the source's elements, and else on the host. See cpu/map/copy.h for what they do.
#pragma once

#include "tensor/tensor.h"

namespace qt::backend {

void copy(const Tensor& target, const Tensor& source);
Tensor copied(const Tensor& source, DType dtype);
Tensor triangle(const Tensor& source, bool lower, int64_t offset);

}  // namespace qt::backend
