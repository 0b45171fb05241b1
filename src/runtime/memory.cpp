#include "runtime/memory.h"

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <mutex>
#include <new>
#include <vector>

#ifndef _WIN32
#include <sys/mman.h>
#include <unistd.h>
#endif

#include "number/bits.h"
#include "runtime/collector.h"
#include "runtime/error.h"
#include "runtime/quota.h"

namespace qt {
namespace {

constexpr std::align_val_t kAlignment{64};
// Under this size, an aligned allocation takes longer than the work on the block.
constexpr int64_t kAlignedBytes = 1024;
constexpr int64_t kLargeBytes = int64_t{1} << 17;
constexpr int64_t kHugePageBytes = int64_t{1} << 21;
constexpr int64_t kSpareLimit = int64_t{256} << 20;

static_assert(__STDCPP_DEFAULT_NEW_ALIGNMENT__ >= 16, "a Quad needs it");

std::atomic<int64_t> live{0};
std::atomic<int64_t> peak{0};

// A system that overcommits grants more than it has, and kills the process that uses it.
int64_t physical_bytes() {
#ifdef _SC_PHYS_PAGES
  static const int64_t bytes = int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  if (bytes > 0) return bytes;
#endif
  return int64_t{1} << 42;  // More than any machine that cannot be asked.
}

// A process that passes its quota is killed too.
int64_t quota_bytes() {
  static const int64_t bytes = read_quota().bytes;
  return bytes;
}

int64_t usable_bytes() { return std::min(physical_bytes(), quota_bytes()); }

// Large blocks bypass malloc, whose heap seldom shrinks.
std::byte* map_pages(int64_t bytes) {
#ifdef _WIN32
  return static_cast<std::byte*>(::operator new(bytes, kAlignment, std::nothrow));
#else
  void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
#ifdef MADV_HUGEPAGE
  if (bytes >= kHugePageBytes) madvise(pages, bytes, MADV_HUGEPAGE);
#endif
  return static_cast<std::byte*>(pages);
#endif
}

void unmap_pages(std::byte* pages, [[maybe_unused]] int64_t bytes) {
#ifdef _WIN32
  ::operator delete(pages, kAlignment);
#else
  munmap(pages, bytes);
#endif
}

class SpareBlocks {
 public:
  // Destructors call give(), so it must never allocate.
  SpareBlocks() { spares_.reserve(kSpareLimit / kLargeBytes + 1); }

  std::byte* take(int64_t bytes) {
    const std::lock_guard<std::mutex> lock(mutex_);
    const auto match = std::find_if(spares_.rbegin(), spares_.rend(), [&](const Spare& s) { return s.bytes == bytes; });
    if (match == spares_.rend()) {
      trim(limit_ - bytes);
      return nullptr;
    }
    std::byte* data = match->data;
    spares_.erase(std::next(match).base());
    total_ -= bytes;
    return data;
  }

  void give(std::byte* data, int64_t bytes) {
    if (bytes > limit_) return unmap_pages(data, bytes);
    const std::lock_guard<std::mutex> lock(mutex_);
    spares_.push_back({data, bytes});
    total_ += bytes;
    trim(limit_);
  }

  void clear() {
    const std::lock_guard<std::mutex> lock(mutex_);
    trim(0);
  }

 private:
  struct Spare {
    std::byte* data;
    int64_t bytes;
  };

  void trim(int64_t limit) {
    auto kept = spares_.begin();
    for (; total_ > limit && kept != spares_.end(); ++kept) {
      unmap_pages(kept->data, kept->bytes);
      total_ -= kept->bytes;
    }
    spares_.erase(spares_.begin(), kept);
  }

  const int64_t limit_ = std::min(kSpareLimit, usable_bytes() / 16);
  std::mutex mutex_;
  std::vector<Spare> spares_;  // Oldest first.
  int64_t total_ = 0;
};

// Never destroyed: static tensors may outlive it at exit.
SpareBlocks& spare_blocks() {
  static auto* blocks = new SpareBlocks;
  return *blocks;
}

// Sixteen sizes to each power of two, so that near sizes share blocks.
int64_t size_class(int64_t bytes) { return round_up(bytes, int64_t{1} << (59 - __builtin_clzll(bytes))); }

// Null if there is no room.
std::byte* allocate(int64_t bytes) {
  if (bytes < kAlignedBytes) return static_cast<std::byte*>(::operator new(bytes, std::nothrow));
  if (bytes < kLargeBytes) return static_cast<std::byte*>(::operator new(bytes, kAlignment, std::nothrow));
  if (live + bytes > quota_bytes()) return nullptr;
  std::byte* spare = spare_blocks().take(bytes);
  return spare != nullptr ? spare : map_pages(bytes);
}

// The system does not refuse when memory is short, so room is made in advance, if the block is worth a collection.
bool is_tight(int64_t bytes) { return bytes > usable_bytes() / 256 && live + bytes > usable_bytes() / 4 * 3; }

[[noreturn]] void fail_to_allocate(int64_t count, int64_t width) {
  char size[32];
  std::snprintf(size, sizeof size, "%.0f", static_cast<double>(count) * static_cast<double>(width) / 1e6);
  fail(Fault::memory, "cannot allocate ", size, " MB of memory for ", counted(count, "element"), ".");
}

}  // namespace

void require_room(int64_t count, int64_t width) {
  int64_t bytes = 0;
  if (__builtin_mul_overflow(count, width, &bytes) || bytes > usable_bytes()) fail_to_allocate(count, width);
}

Block::Block(int64_t count, int64_t width) {
  require_room(count, width);
  bytes_ = count * width;
  if (bytes_ >= kLargeBytes) bytes_ = size_class(bytes_);
  if (!is_tight(bytes_)) data_ = allocate(bytes_);
  if (data_ == nullptr) {
    collect_dropped_tensors();
    release_spare_blocks();
    data_ = allocate(bytes_);
  }
  if (data_ == nullptr) fail_to_allocate(count, width);
  const int64_t now = live += bytes_;
  for (int64_t seen = peak; seen < now && !peak.compare_exchange_weak(seen, now);) {
  }
}

Block::~Block() {
  if (data_ == nullptr) return;
  live -= bytes_;
  if (bytes_ >= kLargeBytes) {
    spare_blocks().give(data_, bytes_);
  } else if (bytes_ >= kAlignedBytes) {
    ::operator delete(data_, kAlignment);
  } else {
    ::operator delete(data_);
  }
}

int64_t live_bytes() { return live; }

int64_t take_peak_bytes() { return peak.exchange(live); }

void release_spare_blocks() { spare_blocks().clear(); }

}  // namespace qt
