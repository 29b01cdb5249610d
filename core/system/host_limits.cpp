#include "core/system/host_limits.hpp"

#include <sys/resource.h>

#include <algorithm>
#include <limits>

#include <kernelproof/error.hpp>

#include "core/system/files.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

double number_or_unlimited(std::string_view text) {
  const auto value = parse_integer(trim(text));
  return value && *value >= 0 ? static_cast<double>(*value) : unlimited;
}

// This process's control group and its ancestors: version 2, or version 1 for that controller.
std::vector<Path> control_groups(const std::string& controller) {
  std::vector<Path> folders;
  for (const std::string& line : split(read_system_file("/proc/self/cgroup"), '\n')) {
    const auto parts = split(line, ':');
    if (parts.size() != 3) continue;
    if (!parts[1].empty() && std::ranges::count(split(parts[1], ','), controller) == 0) continue;
    folders.push_back(Path("/sys/fs/cgroup") / parts[1]);
    for (const Path& part : Path(parts[2]).relative_path())
      folders.push_back(folders.back() / part);
  }
  return folders;
}

double available_bytes() {
  double bytes = unlimited;
  for (const std::string& line : split(read_system_file("/proc/meminfo"), '\n')) {
    constexpr std::string_view key = "MemAvailable:";
    if (line.starts_with(key) && line.ends_with("kB")) {
      bytes = 1024 * number_or_unlimited(line.substr(key.size(), line.size() - key.size() - 2));
    }
  }
  for (const Path& group : control_groups("memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      bytes = std::min(bytes, number_or_unlimited(read_system_file(group / name)));
    }
  }
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY) {
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
    }
  }
  return bytes;
}

}  // namespace

void require_host_memory(double bytes, const std::string& what) {
  const double available = available_bytes();
  if (bytes > available) {
    throw ResourceError(fmt::format("{} needs {} of memory, but only {} is available", what,
                                    bytes_text(bytes), bytes_text(available)));
  }
}

double cpu_quota() {
  double cores = unlimited;
  for (const Path& group : control_groups("cpu")) {
    auto quota_and_period = split(read_system_file(group / "cpu.max"), ' ');
    if (quota_and_period.size() != 2) {
      quota_and_period = {read_system_file(group / "cpu.cfs_quota_us"),
                          read_system_file(group / "cpu.cfs_period_us")};
    }
    const double quota = number_or_unlimited(quota_and_period[0]);
    if (quota != unlimited)
      cores = std::min(cores, quota / number_or_unlimited(quota_and_period[1]));
  }
  return cores;
}

}  // namespace kernelproof
