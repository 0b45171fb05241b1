// The elements of a tensor as a run of bytes in a file, in row order. Headers are the caller's.
#pragma once

#include <string>

#include "tensor/tensor.h"

namespace qt::io {

// Reads straight into the tensor's memory. Any byte but zero is a true bool.
Tensor read_elements(const std::string& path, int64_t offset, const Shape& shape, DType dtype, bool big_endian);
// Little-endian.
void append_elements(const std::string& path, const Tensor& tensor);
// The CRC-32 of a run of bytes, as a zip file records it.
int64_t checksum(const std::string& path, int64_t offset, int64_t size);

}  // namespace qt::io
