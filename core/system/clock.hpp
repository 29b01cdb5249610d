// The host's monotonic clock.
#pragma once

#include <algorithm>
#include <cstdint>
#include <ctime>

namespace kernelproof {

inline std::int64_t now_ns() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return std::int64_t{now.tv_sec} * 1'000'000'000 + now.tv_nsec;
}

/// An interval too short for the clock to see counts as one nanosecond, so that ratios exist.
inline double interval_us(std::int64_t start_ns, std::int64_t end_ns) {
  return static_cast<double>(std::max<std::int64_t>(end_ns - start_ns, 1)) / 1e3;
}

inline double elapsed_us(std::int64_t start_ns) { return interval_us(start_ns, now_ns()); }

}  // namespace kernelproof
