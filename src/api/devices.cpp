#include "api/devices.h"

#include <charconv>
#include <climits>

#include "autograd/primitives.h"
#include "backend/gpus.h"

namespace qt::ops {

Device named_device(const Argument& device) {
  if (device.value().get<Scalar>() != nullptr) {
    const auto index = device.as<int64_t>();
    if (index < 0 || index > INT_MAX) device.reject("the number of a GPU, from 0");
    return {static_cast<int>(index)};
  }
  const auto name = device.as<std::string>();
  if (name == "cpu" || name == "cpu:0") return {};
  if (name == "cuda") return {0};
  constexpr std::string_view prefix = "cuda:";
  Device named;
  const char* end = name.data() + name.size();
  if (name.rfind(prefix, 0) != 0 || std::from_chars(name.data() + prefix.size(), end, named.index).ptr != end ||
      named.is_cpu()) {
    fail(Fault::device, "there is no device \"", name, "\". Use \"cpu\", \"cuda\" or a name like \"cuda:1\".");
  }
  return named;
}

Device usable_device(const Argument& device, Device otherwise) {
  if (device.value().is_none()) return otherwise;
  const Device named = named_device(device);
  if (!named.is_cpu()) backend::require_usable(named);
  return named;
}

Device shared_device(const Declaration& op, const Arguments& arguments) {
  const Tensor* on_gpu = find_tensor(arguments.values, [](const Tensor& tensor) { return !tensor.device().is_cpu(); });
  if (on_gpu == nullptr) return {};
  const Device shared = on_gpu->device();
  if (op.has(kAnyDevices)) {
    const auto* first = arguments.values.front().get<Tensor>();
    return first != nullptr ? first->device() : shared;
  }
  const Tensor* apart = find_tensor(arguments.values, [&](const Tensor& tensor) {
    const bool joins = tensor.device().is_cpu() && (tensor.rank() == 0 || !is_inexact(tensor.dtype()));
    return tensor.device() != shared && !joins;
  });
  if (apart != nullptr) {
    fail(Fault::device, "the tensors must be on one device, and are on ", shared, " and ", apart->device(),
         ". Move one of them with $to().");
  }
  return shared;
}

Tensor sent_to(const Tensor& input, Device device) {
  Tensor result = autograd::moved(input, device);
  backend::upload(result);
  return result;
}

}  // namespace qt::ops
