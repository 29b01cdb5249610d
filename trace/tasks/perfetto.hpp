// Task traces as a timeline in the Trace Event format, which ui.perfetto.dev opens: a process for
// each trace and SM, a thread for each worker, and an arrow for each dependency.
#pragma once

#include <cstdint>
#include <string>

#include "trace/tasks/task_sources.hpp"

namespace kernelproof {

class PerfettoTimeline {
 public:
  /// Each trace starts at time 0, so that they can be compared, and so that a double holds its
  /// times.
  void add(const FoundTrace& found);
  std::string text() &&;

 private:
  std::string events_;
  int last_track_ = 0;
  std::int64_t last_arrow_ = 0;
};

}  // namespace kernelproof
