// How far the operation in hand has come, counted in multiplications. The host decides whether to show it.
#pragma once

#include <cstdint>

namespace qt {

// For the main thread. The name is a literal, or null when no step is under way.
void begin_step(const char* name, double multiplications);

// Kernels call this on any thread, for blocks of work that take microseconds or more.
void count_work(int64_t multiplications);

struct Progress {
  const char* step;
  int percent;
};
Progress progress();

}  // namespace qt
