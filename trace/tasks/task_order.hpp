// The orders in which the checks and the analysis go through tasks.
#pragma once

#include <cstdint>
#include <vector>

#include "store/run/records.hpp"

namespace kernelproof {

/// The graph's edges, each after all those that lead to its producer. Throws InputError for an edge
/// to a task that the graph lacks, and for a cycle, whose tasks it names by `ids` if given.
std::vector<TaskEdge> edges_in_order(const TaskGraph& graph,
                                     const std::vector<std::int64_t>& ids = {});

struct PlacedTask {
  std::int64_t start_ns;
  std::int64_t end_ns;
  std::int32_t place;
  std::int32_t index;  ///< Among the trace's records.
};

/// By SM or by worker, and then by time.
std::vector<PlacedTask> tasks_by_place(const TaskTrace& trace, std::int32_t TaskRecord::*place);

/// Each task's first record, or null.
std::vector<const TaskRecord*> records_by_id(const TaskGraph& graph, const TaskTrace& trace);

}  // namespace kernelproof
