#include "runtime/quota.h"

#include <algorithm>
#include <fstream>
#include <sstream>

namespace qt {
namespace {

// A group with no limit has no file, or has "max" or -1 in it. None of those gives a positive number.
int64_t number_in(const std::string& path, int position = 0) {
  std::ifstream file(path);
  int64_t number = 0;
  for (int i = 0; i <= position; ++i) file >> number;
  return file ? number : 0;
}

void tighten(Quota& quota, const std::string& group) {
  const auto limit_cores = [&](int64_t time, int64_t period) {
    if (time > 0 && period > 0) quota.cores = std::min(quota.cores, (time - 1) / period + 1);
  };
  limit_cores(number_in(group + "/cpu.max"), number_in(group + "/cpu.max", 1));
  limit_cores(number_in(group + "/cpu.cfs_quota_us"), number_in(group + "/cpu.cfs_period_us"));
  for (const char* name : {"/memory.max", "/memory.limit_in_bytes"}) {
    const int64_t bytes = number_in(group + name);
    if (bytes > 0) quota.bytes = std::min(quota.bytes, bytes);
  }
}

// A container may see its own group at the top of the mount, whatever its path. The walk ends there.
void tighten_upwards(Quota& quota, const std::string& mount, std::string path) {
  for (path += '/'; path.rfind('/') != std::string::npos;) {
    path.erase(path.rfind('/'));
    tighten(quota, mount + path);
  }
}

}  // namespace

Quota read_quota(const std::string& root) {
  Quota quota;
  const std::string mounts = root + "/sys/fs/cgroup/";
  // Each line is "number:controllers:path". Version 2 has one mount, and lists no controllers.
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path)) {
    tighten_upwards(quota, mounts + controllers, path);
    // Controllers that share a mount may be listed in another order than it is named in, but each has a link to it.
    std::istringstream list(controllers);
    for (std::string name; std::getline(list, name, ',') && name != controllers;)
      tighten_upwards(quota, mounts + name, path);
  }
  return quota;
}

}  // namespace qt
