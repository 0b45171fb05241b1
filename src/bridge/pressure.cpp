#include "bridge/pressure.h"

#include <algorithm>

#include "backend/gpus.h"
#include "bridge/callback.h"
#include "bridge/r.h"
#include "runtime/memory.h"

namespace qt::bridge {
namespace {

// A collection of the young objects takes about a millisecond, and a full one tens of them.
constexpr int64_t kYoungAllowance = int64_t{64} << 20;
constexpr int64_t kOldAllowance = int64_t{128} << 20;

// A held function counts for this much, since it may keep an R environment alive.
constexpr int64_t kFunctionBytes = 1 << 14;

int64_t burden() { return live_bytes() + backend::gpu_bytes() + held_functions() * kFunctionBytes; }

int64_t after_young = 0;
int64_t after_full = 0;

void collect(bool full) {
  loosen_functions();
  call_r("collect_garbage", {Protected(Rf_ScalarLogical(static_cast<int>(full)))});
}

}  // namespace

void collect_everything() { collect(true); }

void relieve_memory_pressure() {
  after_young = std::min(after_young, burden());
  after_full = std::min(after_full, after_young);
  if (burden() < after_young + std::max(kYoungAllowance, after_young / 8)) return;
  collect(false);
  if (burden() > after_full + std::max(kOldAllowance, after_full / 2)) {
    collect(true);
    after_full = burden();
  }
  after_young = burden();
}

}  // namespace qt::bridge
