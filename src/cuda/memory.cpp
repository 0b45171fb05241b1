#include "cuda/memory.h"

#include <algorithm>
#include <map>
#include <vector>

#include "cuda/library.h"
#include "runtime/collector.h"

namespace qt::cuda {
namespace {

// The blocks of one GPU. Live and spare ones together stay within twice the most that was ever live.
class Pool {
 public:
  void* take(Device device, int64_t bytes) {
    const Gpu gpu(device);
    const auto match = std::find_if(spares_.begin(), spares_.end(), [&](const Spare& s) { return s.bytes == bytes; });
    void* data = nullptr;
    if (match != spares_.end()) {
      data = match->data;
      spare_bytes_ -= bytes;
      spares_.erase(match);
    } else {
      trim(gpu, peak_);
      // Destructors call give(), so it must find room for every block.
      if (spares_.capacity() <= blocks_) spares_.reserve(2 * blocks_ + 1);
      data = fresh(gpu, device, bytes);
      ++blocks_;
    }
    live_ += bytes;
    peak_ = std::max(peak_, live_);
    return data;
  }

  void give(void* data, int64_t bytes) {
    live_ -= bytes;
    spare_bytes_ += bytes;
    spares_.push_back({data, bytes});
  }

  void trim(const Gpu& gpu, int64_t limit) {
    while (spare_bytes_ > limit) {
      const Spare oldest = spares_.front();
      spares_.erase(spares_.begin());
      --blocks_;
      spare_bytes_ -= oldest.bytes;
      gpu.check(gpu.api().release(oldest.data));
    }
  }

  int64_t live() const { return live_; }

 private:
  struct Spare {
    void* data;
    int64_t bytes;
  };

  void* fresh(const Gpu& gpu, Device device, int64_t bytes) {
    void* data = nullptr;
    int status = gpu.api().allocate(&data, bytes);
    for (int attempt = 0; attempt < 2 && status == kRuntimeOutOfMemory; ++attempt) {
      // The spare blocks are cheaper to give up than a collection is to run.
      if (attempt > 0) collect_dropped_tensors();
      trim(Gpu(device), 0);
      status = gpu.api().allocate(&data, bytes);
      gpu.api().take_error();
    }
    if (status == kRuntimeOutOfMemory) {
      fail(Fault::memory, "cannot allocate ", bytes, " bytes on ", device, ", where tensors already hold ", live_,
           " bytes.");
    }
    gpu.check(status);
    return data;
  }

  std::vector<Spare> spares_;  // Oldest first.
  size_t blocks_ = 0;          // Live and spare.
  int64_t spare_bytes_ = 0;
  int64_t live_ = 0;
  int64_t peak_ = 0;
};

// Never destroyed, since tensors may be freed at exit.
std::map<int, Pool>& pools() {
  static auto* by_device = new std::map<int, Pool>;
  return *by_device;
}

// Freeing one makes no CUDA call, so it is safe in a fork and at exit.
class PooledBlock final : public DeviceBlock {
 public:
  PooledBlock(Device device, int64_t bytes)
      : device_(device), bytes_(bytes), data_(bytes == 0 ? nullptr : pools()[device.index].take(device, bytes)) {}
  ~PooledBlock() override {
    if (bytes_ > 0) pools()[device_.index].give(data_, bytes_);
  }
  PooledBlock(const PooledBlock&) = delete;
  PooledBlock& operator=(const PooledBlock&) = delete;

  std::byte* data() const override { return static_cast<std::byte*>(data_); }
  void upload(const std::byte* host) override { copy(data_, host, kHostToDevice); }
  void download(std::byte* host) const override { copy(host, data_, kDeviceToHost); }

 private:
  void copy(void* to, const void* from, int direction) const {
    if (bytes_ == 0) return;
    const Gpu gpu(device_);
    gpu.check(gpu.api().copy(to, from, bytes_, direction));
  }

  Device device_;
  int64_t bytes_;
  void* data_;
};

}  // namespace

std::unique_ptr<DeviceBlock> allocate(Device device, int64_t bytes) {
  return std::make_unique<PooledBlock>(device, bytes);
}

int64_t live_bytes(Device device) { return pools()[device.index].live(); }

int64_t live_bytes() {
  int64_t total = 0;
  for (const auto& [index, pool] : pools()) total += pool.live();
  return total;
}

void release_spare_blocks() {
  for (const auto& [index, pool] : pools()) release_spare_blocks_of({index});
}

void release_spare_blocks_of(Device device) { pools()[device.index].trim(Gpu(device), 0); }

}  // namespace qt::cuda
