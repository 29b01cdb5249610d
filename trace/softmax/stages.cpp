#include "trace/softmax/stages.hpp"

#include <algorithm>
#include <array>

namespace kernelproof {

StageOverlap stage_overlap(const TaskGraph& graph, const TaskTrace& trace) {
  StageOverlap overlap;
  for (const Task& task : graph.tasks) {
    overlap.rows = std::max(overlap.rows, task.row + std::int64_t{1});
    overlap.tiles = std::max(overlap.tiles, task.tile + std::int64_t{1});
  }
  std::array last_end_ns = {INT64_MIN, INT64_MIN};
  for (const TaskRecord& task : trace.tasks) {
    const int stage = task.task.stage;
    if (stage == 0 || stage == 1) last_end_ns[stage] = std::max(last_end_ns[stage], task.end_ns);
  }
  for (const TaskRecord& task : trace.tasks) {
    if (task.task.stage == 1 && task.start_ns < last_end_ns[0]) ++overlap.b_before_last_a;
    if (task.task.stage == 2 && task.start_ns < last_end_ns[0]) ++overlap.c_before_last_a;
    if (task.task.stage == 2 && task.start_ns < last_end_ns[1]) ++overlap.c_before_last_b;
  }
  return overlap;
}

}  // namespace kernelproof
