// The modes that an op runs under. Each thread has its own, so a worker never sees those of the op that it serves.
// Change one for a scope with ScopedValue.
#pragma once

#include <optional>

#include "runtime/scoped_value.h"
#include "tensor/device.h"
#include "tensor/dtype.h"

namespace qt {

struct Context {
  bool records_gradients = true;
  // That of new tensors. An op runs with the device of its operands.
  Device device;
  // The 16-bit dtypes of autocast, where it is on.
  std::optional<DType> cpu_autocast;
  std::optional<DType> cuda_autocast;
  // The compute dtype of the layer that is running, if it has a policy.
  std::optional<DType> policy;

  std::optional<DType> autocast() const { return device.is_cpu() ? cpu_autocast : cuda_autocast; }
};

Context& context();

}  // namespace qt
