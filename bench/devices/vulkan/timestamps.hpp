// Turns a device's ticks into time. Its clocks have a period of their own, and wrap.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include <kernelproof/tasks.hpp>

namespace kernelproof::vulkan {

inline double timestamp_interval_us(std::uint64_t from, std::uint64_t to, std::uint32_t valid_bits,
                                    double period_ns) {
  const std::uint64_t ticks = (to - from) & (~std::uint64_t{0} >> (64 - valid_bits));
  return std::max(static_cast<double>(ticks) * period_ns, 1.0) / 1e3;
}

/// Some devices give shaders only 32 bits of their clock, so traces record no more than that. It is
/// taken to tick as the timestamps do, and a trace to last less than half its range.
inline void unwrap_task_times(std::vector<TaskRecord>& tasks, double period_ns) {
  const std::int64_t origin = tasks.empty() ? 0 : tasks[0].start_ns;
  for (TaskRecord& task : tasks) {
    for (std::int64_t* time : {&task.start_ns, &task.end_ns}) {
      *time = static_cast<std::int64_t>((0x1p32 + static_cast<std::int32_t>(*time - origin)) *
                                        period_ns);
    }
  }
}

}  // namespace kernelproof::vulkan
