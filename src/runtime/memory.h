// Aligned, counted memory. Large freed blocks are kept for reuse, since the page faults of fresh
// memory cost more than an elementwise op.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

namespace qt {

// Uninitialised bytes, aligned for any element, and to a cache line unless they are few.
class Block {
 public:
  Block() = default;
  // Fails with Fault::memory if count * width bytes cannot be had.
  Block(int64_t count, int64_t width);
  ~Block();
  Block(Block&& other) noexcept : data_(std::exchange(other.data_, nullptr)), bytes_(other.bytes_) {}
  Block& operator=(Block&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(bytes_, other.bytes_);
    return *this;
  }

  std::byte* data() const { return data_; }

 private:
  std::byte* data_ = nullptr;
  int64_t bytes_ = 0;
};

// Uninitialised scratch space for a kernel.
template <class T>
class Buffer {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  Buffer() = default;
  explicit Buffer(int64_t count) : block_(count, sizeof(T)) {}
  T* data() const { return reinterpret_cast<T*>(block_.data()); }
  T& operator[](int64_t i) const { return data()[i]; }

 private:
  Block block_;
};

// Fails as a Block of this size would if it exceeds the machine's memory, but allocates nothing. An expanded or empty
// tensor can have any size, so this goes before a standard container that grows with one.
void require_room(int64_t count, int64_t width);

int64_t live_bytes();
// The most bytes that were live at once since the last call.
int64_t take_peak_bytes();
void release_spare_blocks();

}  // namespace qt
