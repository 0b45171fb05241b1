#include "tensor/storage.h"

#include <mutex>
#include <thread>

#include "runtime/error.h"
#include "runtime/threads.h"
#include "tensor/context.h"

namespace qt {

void describe(std::string& out, Device device) { out += device.is_cpu() ? "cpu" : text("cuda:", device.index); }

Storage::Storage(int64_t count, int64_t width) : device_(context().device) {
  if (!device_.is_cpu() && !__builtin_mul_overflow(count, width, &bytes_)) return;
  block_ = Block(count, width);
  data_ = block_.data();
  on_host_ = true;
}

void Storage::bring_to_host() {
  // The first to read may be several threads. The one that allocates may need the main thread to collect garbage, so
  // none blocks, and a finalizer may read another tensor.
  static std::recursive_mutex mutex;
  std::unique_lock<std::recursive_mutex> lock(mutex, std::defer_lock);
  for (; !lock.try_lock(); std::this_thread::yield()) check_interrupt();
  if (on_host_) return;
  if (data_ == nullptr) {
    block_ = Block(bytes_, 1);
    data_ = block_.data();
  }
  if (on_device_) device_block_->download(data_);
  on_host_ = true;
}

const std::byte* Storage::device_read(Allocate allocate) {
  if (!device_block_) device_block_ = allocate(device_, bytes_);
  if (!on_device_ && on_host_) device_block_->upload(data_);
  on_device_ = true;
  return device_block_->data();
}

std::byte* Storage::device_write(Allocate allocate) {
  device_read(allocate);
  on_host_ = false;
  ++version_;
  return device_block_->data();
}

}  // namespace qt
