// What a task trace says about where the time went.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "store/run/records.hpp"

namespace kernelproof {

struct SmLoad {
  int sm = 0;
  std::int64_t tasks = 0;
  int most_at_once = 0;
  double busy_us = 0;     ///< While it ran any task.
  double idle_us = 0;     ///< The rest of the trace's span.
  std::int64_t gaps = 0;  ///< Between its own tasks.
  double longest_gap_us = 0;
};

/// What a trace's span is limited by.
enum class Limit { schedule, dependencies, work };
std::string limit_name(Limit limit);

struct Schedule {
  std::int64_t start_ns = 0;
  double span_us = 0;
  std::vector<SmLoad> sms;
  double imbalance = 1;  ///< The busiest SM's busy time over the mean.
  /// All tasks' time, shared evenly among as many as each SM was seen to run at once.
  double balanced_us = 0;
  double critical_path_us = 0;  ///< The longest chain of dependent tasks, without waits.
  std::vector<std::int64_t> critical_path;

  /// The schedule if the span exceeds both bounds by more than a quarter; else the larger of them.
  Limit limit() const;
};

/// Takes a trace that breaks rules too. Throws InputError for a graph that is no DAG.
Schedule analyze_schedule(const TaskGraph& graph, const TaskTrace& trace);

}  // namespace kernelproof
