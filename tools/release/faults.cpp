// Loaded before the C++ runtime, this makes a chosen allocation fail, or interrupts R at it. faults.R drives it.
#include <sys/resource.h>

#include <atomic>
#include <csignal>
#include <cstddef>
#include <cstdlib>
#include <new>

namespace {

std::atomic<int> countdown{0};
std::atomic<bool> interrupting{false};

void* allocate(size_t bytes, size_t alignment) {
  if (countdown > 0 && --countdown == 0) {
    if (!interrupting) return nullptr;
    std::raise(SIGINT);
  }
  void* memory = nullptr;
  return posix_memalign(&memory, alignment, bytes == 0 ? 1 : bytes) == 0 ? memory : nullptr;
}

}  // namespace

void* operator new(size_t bytes) {
  if (void* memory = allocate(bytes, alignof(std::max_align_t))) return memory;
  throw std::bad_alloc();
}

void* operator new(size_t bytes, std::align_val_t alignment, const std::nothrow_t& /*tag*/) noexcept {
  return allocate(bytes, static_cast<size_t>(alignment));
}

// Sets how many allocations are left before the fault, where 0 is never, and gives back how many were.
extern "C" void exchange_countdown(int* count, const int* interrupt) {
  interrupting = *interrupt != 0;
  *count = countdown.exchange(*count);
}

// Writes past this size of file fail, as on a full disk. A negative size lifts the limit.
extern "C" void limit_files(const double* bytes) {
  std::signal(SIGXFSZ, SIG_IGN);
  rlimit limit{};
  getrlimit(RLIMIT_FSIZE, &limit);
  limit.rlim_cur = *bytes < 0 ? limit.rlim_max : static_cast<rlim_t>(*bytes);
  setrlimit(RLIMIT_FSIZE, &limit);
}
