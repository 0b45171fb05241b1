// What a Linux container, or any other control group, lets this process use.
#pragma once

#include <cstdint>
#include <string>

namespace qt {

struct Quota {
  int64_t cores = INT64_MAX;  // A part of a core counts as one.
  int64_t bytes = INT64_MAX;
};

// The tightest limits on this process's groups and their ancestors, in cgroup version 1 or 2. The folders `proc` and
// `sys` are looked for under `root`.
Quota read_quota(const std::string& root = "");

}  // namespace qt
