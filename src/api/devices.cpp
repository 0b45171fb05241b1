#include "api/devices.h"

#include <algorithm>
#include <charconv>
#include <climits>

#include "api/op.h"
#include "cuda/library.h"
#include "cuda/memory.h"
#include "ops/ops.h"
#include "runtime/function_ref.h"

namespace qt::ops {
namespace {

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

void visit_tensors(const std::vector<Value>& values, FunctionRef<void(const Tensor&)> visit) {
  for (const Value& value : values) {
    if (const auto* tensor = value.get<Tensor>()) visit(*tensor);
    if (const auto* list = value.get<List>()) visit_tensors(list->items, visit);
  }
}

// These move tensors, or only walk a graph that may span devices.
bool takes_any_devices(std::string_view op) {
  constexpr std::string_view ops[] = {"to",         "type_as",        "copy_",     "data<-",
                                      "backward",   "autograd$grad",  "expand_as", "view_as",
                                      "reshape_as", "record_function"};
  return std::find(std::begin(ops), std::end(ops), op) != std::end(ops);
}

Device gpu_named(const Argument& device) {
  const Device named = usable_device(device, {0});
  const cuda::Gpu usable(named);
  return named;
}

void synchronize(const Argument& device) {
  const cuda::Gpu gpu(gpu_named(device));
  gpu.check(gpu.api().synchronize());
}

Tensor to_gpu(const Tensor& input, const Argument& device, bool /*non_blocking*/) {
  return sent_to(input, device.value().is_none() && !input.device().is_cpu() ? input.device() : gpu_named(device));
}

int64_t memory_allocated(const Argument& device) {
  return device.value().is_none() && !cuda::is_running() ? 0 : cuda::live_bytes(gpu_named(device));
}

const Family kDevices{
    {"device", +[](In input) { return text(input.device()); }},
    {"device_name", +[](const Argument& device) { return text(named_device(device)); }},
    {"cpu", +[](In input) { return sent_to(input, {}); }},
    {"cuda", to_gpu},
    {"cuda$is_available", +[] { return cuda::device_count() > 0; }},
    {"cuda$device_count", +[] { return int64_t{cuda::device_count()}; }},
    {"cuda$get_device_name", +[](const Argument& device) { return cuda::Gpu(gpu_named(device)).name(); }},
    {"cuda$synchronize", synchronize},
    {"cuda$memory_allocated", memory_allocated},
    {"cuda$empty_cache", cuda::release_spare_blocks},
};

}  // namespace

Device usable_device(const Argument& device, Device otherwise) {
  if (device.value().is_none()) return otherwise;
  const Device named = named_device(device);
  if (!named.is_cpu()) const cuda::Gpu usable(named);
  return named;
}

Device shared_device(std::string_view op, const Arguments& arguments) {
  Device shared;
  visit_tensors(arguments.values, [&](In tensor) {
    if (shared.is_cpu()) shared = tensor.device();
  });
  if (shared.is_cpu()) return shared;
  if (takes_any_devices(op)) {
    const auto* first = arguments.values.front().get<Tensor>();
    return first != nullptr ? first->device() : shared;
  }
  visit_tensors(arguments.values, [&](In tensor) {
    const bool joins = tensor.device().is_cpu() && (tensor.rank() == 0 || !is_floating(tensor.dtype()));
    if (tensor.device() == shared || joins) return;
    fail(Fault::device, "the tensors must be on one device, and are on ", shared, " and ", tensor.device(),
         ". Move one of them with $to().");
  });
  return shared;
}

Tensor sent_to(const Tensor& input, Device device) {
  Tensor result = autograd::moved(input, device);
  cuda::upload(result);
  return result;
}

}  // namespace qt::ops
