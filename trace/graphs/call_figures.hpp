// Where the time of a recorded call went.
#pragma once

#include <optional>

#include "trace/graphs/call_tasks.hpp"

namespace kernelproof {

struct CallFigures {
  CallTasks
      tasks;  ///< For drawing: with the critical path marked, and a lane as each one's worker.
  double span_us = 0;
  double side_by_side_us = 0;  ///< While two or more ran.
  int most_at_once = 0;
  std::int64_t gaps = 0;  ///< While none ran.
  double gaps_us = 0;
  double longest_gap_us = 0;
  /// The longest chain of dependent nodes, without waits; NaN unless records and nodes match in
  /// every call.
  double critical_path_us = NAN;
  std::vector<std::int64_t> critical_path;
  std::vector<double> node_us;  ///< NaN for a node without a record.
};

/// Of the call with the median span. Empty if there is none.
std::optional<CallFigures> typical_call(const CapturedGraph& shape,
                                        const std::vector<NodeTime>& times);

}  // namespace kernelproof
