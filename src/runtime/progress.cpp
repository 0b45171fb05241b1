#include "runtime/progress.h"

#include <algorithm>
#include <atomic>

namespace qt {
namespace {

const char* step = nullptr;
double expected = 1;
std::atomic<int64_t> done{0};

}  // namespace

void begin_step(const char* name, double multiplications) {
  step = name;
  expected = std::max(multiplications, 1.0);
  done.store(0, std::memory_order_relaxed);
}

void count_work(int64_t multiplications) { done.fetch_add(multiplications, std::memory_order_relaxed); }

// The total is an estimate, so the end is never claimed.
Progress progress() { return {step, static_cast<int>(std::min(99.0, 100 * static_cast<double>(done) / expected))}; }

}  // namespace qt
