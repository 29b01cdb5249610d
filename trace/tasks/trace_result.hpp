// All that `trace` finds in one task trace.
#pragma once

#include "trace/softmax/stages.hpp"
#include "trace/tasks/schedule.hpp"
#include "trace/tasks/task_rules.hpp"
#include "trace/tasks/task_sources.hpp"

namespace kernelproof {

inline constexpr const char* simulated_warning = "simulated: true, so these times are not a GPU's";

struct TraceResult {
  std::string file;
  std::string label;
  std::size_t tasks = 0;
  bool simulated = false;
  std::vector<Violation> violations;
  std::vector<std::string> warnings;  ///< The rules that were left out included.
  Schedule schedule;
  StageOverlap overlap;
};

TraceResult examine_trace(const FoundTrace& found);
Json trace_json(const TraceResult& result);

}  // namespace kernelproof
