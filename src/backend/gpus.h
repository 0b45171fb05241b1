// The GPUs themselves, for the layers above. Each function that names a device fails if it cannot be used.
#pragma once

#include <string>

#include "tensor/tensor.h"

namespace qt::backend {

int64_t gpu_count();
// Whether this process has started a GPU's libraries.
bool gpus_are_running();
void require_usable(Device gpu);
std::string gpu_name(Device gpu);
void synchronize(Device gpu);
// Held by tensors, on one GPU and on all.
int64_t gpu_bytes(Device gpu);
int64_t gpu_bytes();
void release_spare_gpu_blocks();
// Brings the device's copy up to date, if the tensor is on a GPU.
void upload(const Tensor& tensor);

}  // namespace qt::backend
