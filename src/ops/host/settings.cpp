// Settings of the whole process.
#include "api/op.h"
#include "cpu/simd/simd.h"
#include "io/print.h"
#include "ops/ops.h"
#include "runtime/memory.h"
#include "runtime/quota.h"
#include "runtime/threads.h"

namespace qt::ops {
namespace {

// The tests give it a folder of their own.
Value quota_under(const std::string& root) {
  const Quota quota = read_quota(root);
  const auto limit = [](int64_t value) { return value == INT64_MAX ? Value() : Value(value); };
  return List{{limit(quota.cores), limit(quota.bytes)}, {"cores", "bytes"}};
}

// The bytes in use, and the most that were since the last call.
Value memory_use() { return List{{live_bytes(), take_peak_bytes()}, {}}; }

void set_print_options(std::optional<int64_t> precision, const std::optional<Scalar>& threshold,
                       std::optional<int64_t> edge_items, std::optional<int64_t> line_width,
                       const std::optional<std::string>& profile, std::optional<bool> scientific) {
  io::PrintOptions options = profile ? io::PrintOptions{} : io::print_options();
  if (profile == "short") {
    options.precision = 2;
    options.edge_items = 2;
  } else if (profile == "full") {
    options.threshold = std::numeric_limits<double>::infinity();
  } else if (profile && profile != "default") {
    fail(Fault::argument, "`profile` must be \"default\", \"short\" or \"full\", not \"", *profile, "\".");
  }
  const auto set = [](auto& setting, std::optional<int64_t> value, std::string_view name) {
    constexpr int64_t most = 12000;
    if (value && (*value < 0 || *value > most))
      fail(Fault::argument, "`", name, "` must be from 0 to ", most, ", not ", *value, ".");
    if (value) setting = static_cast<int>(*value);
  };
  set(options.precision, precision, "precision");
  set(options.edge_items, edge_items, "edgeitems");
  set(options.line_width, line_width, "linewidth");
  if (threshold && !(threshold->value() >= 0)) fail(Fault::argument, "`threshold` must be zero or more.");
  if (threshold) options.threshold = threshold->to<double>();
  options.scientific = scientific;
  io::print_options() = options;
}

const Family kSettings{
    {"set_printoptions(precision = none, threshold = none, edgeitems = none, linewidth = none, profile = none, "
     "sci_mode = none)",
     set_print_options, kFunction},
    {"get_num_threads()", +[] { return int64_t{thread_count()}; }, kFunction},
    {"set_num_threads(n)", set_thread_count, kFunction},
    {"cpu_level()", +[] { return std::string(cpu::simd().level); }, kInternal},
    {"cpu_levels()", +[] { return vector_of(cpu::cpu_levels()); }, kInternal},
    {"set_cpu_level(level)", +[](const std::string& level) { cpu::set_cpu_level(level); }, kInternal},
    {"memory_use()", memory_use, kInternal},
    {"read_quota(root)", quota_under, kInternal},
    {"release()",
     +[] {
       stop_threads();
       release_spare_blocks();
     },
     kInternal},
};

}  // namespace
}  // namespace qt::ops
