// One recorded call of a graph as a task trace, which the rules, the schedule and the timelines
// take.
#pragma once

#include <span>
#include <vector>

#include "store/run/records.hpp"

namespace kernelproof {

using CallTimes = std::span<const NodeTime>;

std::vector<CallTimes> calls_of(const std::vector<NodeTime>& times);

/// The stage of such a task, by which it is coloured.
namespace node_stage {
inline constexpr std::int32_t matched = 0;
inline constexpr std::int32_t critical = 1;
inline constexpr std::int32_t unmatched = 2;
}  // namespace node_stage

/// A task for each node, and after those one for each record that matches no node. A node without a
/// record takes no time, as soon as its edges allow, so that it hands their order on.
struct CallTasks {
  CallTasks(const CapturedGraph& shape, CallTimes times);

  TaskGraph graph;
  TaskTrace trace;
  std::int64_t unmatched = 0;
  std::int64_t unrecorded = 0;  ///< Kernels, copies and fills.
};

}  // namespace kernelproof
