// The eight rules that a task trace must keep. Equal times never break one.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "store/run/records.hpp"

namespace kernelproof {

/// All the breaches of one rule.
struct Violation {
  std::string rule;
  std::int64_t count = 0;
  std::vector<std::string> examples;  ///< The first few.

  /// The examples, and how many more there are.
  std::string message() const;
};

Json violations_json(const std::vector<Violation>& violations);

struct TraceCheck {
  std::vector<Violation> violations;
  std::vector<std::string> warnings;
  std::vector<std::string> unchecked;  ///< The rules that were left out, and why.

  /// All the violations, in one message.
  std::string breaches() const;
};

/// The graph's edges must join tasks that it has.
TraceCheck check_task_trace(const TaskGraph& graph, const TaskTrace& trace,
                            const DeviceInfo& device);

/// An edge that holds less than the usual.
struct LooseEdge : TaskEdge {
  bool is_early = false;      ///< The consumer may start once its producer has.
  std::int64_t slack_ns = 0;  ///< Their clocks may differ by this much.
};

/// Only the rules that need no SM, worker or stage, with these edges in place of the graph's.
TraceCheck check_task_order(const TaskGraph& graph, const TaskTrace& trace,
                            const std::vector<LooseEdge>& edges,
                            const std::function<std::string(std::int32_t)>& name_of);

}  // namespace kernelproof
