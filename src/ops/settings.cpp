// Settings of the whole process.
#include "core/memory.h"
#include "core/threads.h"
#include "kernels/simd.h"
#include "ops/ops.h"
#include "ops/registry.h"

namespace qt::ops {
namespace {

Strings cpu_levels() {
  std::vector<std::string> levels = kernels::cpu_levels();
  const Shape shape = {length(levels)};
  return {std::move(levels), shape, {}};
}

// The bytes in use, and the most that were since the last call.
Value memory_use() { return List{{live_bytes(), take_peak_bytes()}, {}}; }

const Family kSettings{
    {"get_num_threads", +[] { return int64_t{thread_count()}; }},
    {"set_num_threads", set_thread_count},
    {"cpu_level", +[] { return std::string(kernels::simd().level); }},
    {"cpu_levels", cpu_levels},
    {"set_cpu_level", +[](const std::string& level) { kernels::set_cpu_level(level); }},
    {"memory_use", memory_use},
    {"release",
     +[] {
       stop_threads();
       release_spare_blocks();
     }},
};

}  // namespace
}  // namespace qt::ops
