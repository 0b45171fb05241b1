// The bytes that a tensor and its views share.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/memory.h"

namespace qt {

// All access goes through read() and write(), so that the version counts every change.
class Storage {
 public:
  Storage(int64_t count, int64_t width) : block_(count, width), data_(block_.data()) {}
  // Borrows memory, for as long as its owner keeps it.
  explicit Storage(void* borrowed) : data_(static_cast<std::byte*>(borrowed)) {}

  const std::byte* read() const { return data_; }
  std::byte* write() {
    ++version_;
    return data_;
  }
  uint64_t version() const { return version_; }

 private:
  Block block_;
  std::byte* data_;
  uint64_t version_ = 0;
};

}  // namespace qt
