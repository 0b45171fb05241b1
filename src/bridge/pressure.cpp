#include "bridge/pressure.h"

#include <algorithm>

#include "bridge/r.h"
#include "core/memory.h"

namespace qt::bridge {
namespace {

// A collection of the young objects takes about a millisecond, and a full one tens of them.
constexpr int64_t kYoungAllowance = int64_t{64} << 20;
constexpr int64_t kOldAllowance = int64_t{128} << 20;

int64_t after_young = 0;
int64_t after_full = 0;

void collect(bool full) { call_r("collect_garbage", {Protected(Rf_ScalarLogical(static_cast<int>(full)))}); }

}  // namespace

void relieve_memory_pressure() {
  after_young = std::min(after_young, live_bytes());
  after_full = std::min(after_full, after_young);
  if (live_bytes() < after_young + std::max(kYoungAllowance, after_young / 8)) return;
  collect(false);
  if (live_bytes() > after_full + std::max(kOldAllowance, after_full / 2)) {
    collect(true);
    after_full = live_bytes();
  }
  after_young = live_bytes();
}

}  // namespace qt::bridge
