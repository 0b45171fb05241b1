// Where a tensor lives.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

namespace qt {

struct Device {
  int index = -1;  // Of a GPU, or -1 for the CPU.

  bool is_cpu() const { return index < 0; }
  bool operator==(Device other) const { return index == other.index; }
  bool operator!=(Device other) const { return index != other.index; }
};

// "cpu", "cuda:1".
void describe(std::string& out, Device device);

// Memory on a GPU.
class DeviceBlock {
 public:
  virtual ~DeviceBlock() = default;
  virtual std::byte* data() const = 0;
  virtual void upload(const std::byte* host) = 0;
  virtual void download(std::byte* host) const = 0;
};

}  // namespace qt
