// A small thread pool that survives fork(), and the interrupt check of long loops.
#pragma once

#include <algorithm>
#include <cstdint>

#include "runtime/function_ref.h"

namespace qt {

constexpr int kMaxThreads = 1024;

int thread_count();
void set_thread_count(int64_t count);
// Joins the workers. The next parallel loop starts new ones.
void stop_threads();

// Calls body(begin, end) on consecutive ranges of `grain` items. The ranges do not depend on the
// number of threads, so neither do results. A nested call runs on the calling thread. The first
// exception stops the loop and is thrown again here.
void parallel_for(int64_t count, int64_t grain, FunctionRef<void(int64_t, int64_t)> body);

// The same, one item at a time.
template <class F>
void parallel_each(int64_t count, int64_t grain, const F& body) {
  parallel_for(count, grain, [&](int64_t begin, int64_t end) {
    for (int64_t i = begin; i < end; ++i) body(i);
  });
}

// The grain that makes a range worth a thread, when an item takes about this many nanoseconds.
inline int64_t grain_for(int64_t nanoseconds) {
  constexpr int64_t range_nanoseconds = 1 << 15;
  return std::max<int64_t>(1, range_nanoseconds / std::max<int64_t>(1, nanoseconds));
}

// The host's poll throws if the user has asked to stop. It only runs on the main thread.
void set_interrupt_poll(void (*poll)());
// Throws if the work in progress should stop. Any thread may call it, every few microseconds.
void check_interrupt();

// 0 in the process that loaded the library. In a forked child, a number that its siblings lack
// and that is the same on every run.
uint64_t fork_identity();

}  // namespace qt
