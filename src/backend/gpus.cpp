#include "backend/gpus.h"

#include "cuda/library.h"
#include "cuda/memory.h"

namespace qt::backend {

int64_t gpu_count() { return cuda::device_count(); }
bool gpus_are_running() { return cuda::is_running(); }
void require_usable(Device gpu) { const cuda::Gpu usable(gpu); }
std::string gpu_name(Device gpu) { return cuda::Gpu(gpu).name(); }

void synchronize(Device gpu) {
  const cuda::Gpu ready(gpu);
  ready.check(ready.api().synchronize());
}

int64_t gpu_bytes(Device gpu) { return cuda::live_bytes(gpu); }
int64_t gpu_bytes() { return cuda::live_bytes(); }
void release_spare_gpu_blocks() { cuda::release_spare_blocks(); }
void upload(const Tensor& tensor) { cuda::upload(tensor); }

}  // namespace qt::backend
