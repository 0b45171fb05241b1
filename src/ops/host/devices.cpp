// Naming devices, and moving tensors between them.
#include "api/devices.h"

#include "backend/gpus.h"
#include "ops/ops.h"

namespace qt::ops {
namespace {

Device gpu_named(const Argument& device) {
  const Device named = usable_device(device, {0});
  backend::require_usable(named);
  return named;
}

Tensor to_gpu(const Tensor& input, const Argument& device, bool /*non_blocking*/) {
  return sent_to(input, device.value().is_none() && !input.device().is_cpu() ? input.device() : gpu_named(device));
}

int64_t memory_allocated(const Argument& device) {
  return device.value().is_none() && !backend::gpus_are_running() ? 0 : backend::gpu_bytes(gpu_named(device));
}

const Family kDevices{
    {"device(input)", +[](In input) { return text(input.device()); }, kInternal | kReadsNoValues | kComplex},
    {"device_name(type)", +[](const Argument& device) { return text(named_device(device)); }, kInternal},
    {"cpu(input)", +[](In input) { return sent_to(input, {}); }, kMethod | kComplex},
    {"cuda(input, device = none, non_blocking = false)", to_gpu, kMethod | kComplex},
    {"cuda.is_available()", +[] { return backend::gpu_count() > 0; }},
    {"cuda.device_count()", backend::gpu_count},
    {"cuda.get_device_name(device = none)",
     +[](const Argument& device) { return backend::gpu_name(gpu_named(device)); }},
    {"cuda.synchronize(device = none)", +[](const Argument& device) { backend::synchronize(gpu_named(device)); }},
    {"cuda.memory_allocated(device = none)", memory_allocated},
    {"cuda.empty_cache()", backend::release_spare_gpu_blocks},
};

}  // namespace
}  // namespace qt::ops
