// The device side of tensors. Freed blocks are kept for reuse, since cudaFree() waits for the GPU to go idle.
#pragma once

#include "tensor/tensor.h"

namespace qt::cuda {

std::unique_ptr<DeviceBlock> allocate(Device device, int64_t bytes);

// Held by tensors, on one GPU and on all.
int64_t live_bytes(Device device);
int64_t live_bytes();
void release_spare_blocks();
void release_spare_blocks_of(Device device);

// The device's address of the first element.
template <class T>
const T* read(const Tensor& tensor) {
  return reinterpret_cast<const T*>(tensor.storage().device_read(allocate)) + tensor.layout().offset;
}
template <class T>
T* write(const Tensor& tensor) {
  return reinterpret_cast<T*>(tensor.storage().device_write(allocate)) + tensor.layout().offset;
}

// Brings the device's copy up to date, if the tensor is on a GPU.
inline void upload(const Tensor& tensor) {
  if (!tensor.device().is_cpu()) tensor.storage().device_read(allocate);
}

}  // namespace qt::cuda
