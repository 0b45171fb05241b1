#include "runtime/collector.h"

#include <atomic>
#include <thread>

#include "runtime/threads.h"

namespace qt {
namespace {

void (*collector)() = nullptr;
thread_local bool is_collecting_thread = false;
std::atomic<bool> awaited{false};

}  // namespace

void set_collector(void (*collect)()) {
  collector = collect;
  is_collecting_thread = true;
}

void collect_dropped_tensors() {
  if (collector == nullptr) return;
  if (is_collecting_thread) return collector();
  for (awaited = true; awaited; std::this_thread::yield()) check_interrupt();
}

void collect_for_workers() {
  if (!awaited || !is_collecting_thread) return;
  collector();
  awaited = false;
}

}  // namespace qt
