// The stored form of a tensor. Users keep these bytes in their files, so a change needs a new
// version number, and the old versions must still be read.
//
// Version 1, little-endian:
//   "QTEN", version (1 byte), dtype (1), flags (1: bit 0 is requires_grad), rank (1),
//   the sizes (8 each), and the elements in row order.
#pragma once

#include <cstddef>

#include "tensor/tensor.h"

namespace qt::io {

int64_t stored_size(const Tensor& tensor);
// `out` has stored_size() bytes, and is aligned as malloc aligns.
void store_tensor(const Tensor& tensor, std::byte* out);
// Fails with Fault::format, before allocating, on anything but a whole tensor.
Tensor load_tensor(const std::byte* bytes, int64_t size);

}  // namespace qt::io
