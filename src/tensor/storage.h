// The bytes that a tensor and its views share.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "runtime/memory.h"
#include "tensor/device.h"

namespace qt {

// All access goes through the accessors, so that the version counts every change. A storage on a GPU has up to two
// copies. Each is made when it is first asked for, and filled from the other only if it is stale.
class Storage {
 public:
  using Allocate = std::unique_ptr<DeviceBlock> (*)(Device device, int64_t bytes);

  // On the current device.
  Storage(int64_t count, int64_t width);
  // Borrows the host's memory, for as long as its owner keeps it.
  explicit Storage(void* borrowed) : data_(static_cast<std::byte*>(borrowed)), on_host_(true) {}

  const std::byte* read() {
    if (!on_host_) bring_to_host();
    return data_;
  }
  std::byte* write() {
    read();
    on_device_ = false;
    ++version_;
    return data_;
  }
  // These two are for the main thread, and give addresses that only the GPU can follow.
  const std::byte* device_read(Allocate allocate);
  std::byte* device_write(Allocate allocate);

  Device device() const { return device_; }
  // Whether that copy is up to date. Neither is, until something is written.
  bool is_on_host() const { return on_host_; }
  bool is_on_device() const { return on_device_; }
  uint64_t version() const { return version_; }

 private:
  void bring_to_host();

  Block block_;
  std::byte* data_ = nullptr;
  std::unique_ptr<DeviceBlock> device_block_;
  int64_t bytes_ = 0;
  uint64_t version_ = 0;
  Device device_;
  std::atomic<bool> on_host_ = false;
  bool on_device_ = false;
};

}  // namespace qt
