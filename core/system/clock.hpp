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

/// The shortest step between two readings: the clock's resolution, or the cost of reading it.
inline double clock_tick_ns() {
  std::int64_t shortest_ns = INT64_MAX;
  std::int64_t last_ns = now_ns();
  for (int steps = 0; steps < 64;) {
    const std::int64_t step_ns = now_ns() - last_ns;
    if (step_ns == 0) continue;
    shortest_ns = std::min(shortest_ns, step_ns);
    last_ns += step_ns;
    ++steps;
  }
  return static_cast<double>(shortest_ns);
}

}  // namespace kernelproof
