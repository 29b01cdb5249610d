// Holds a graph's recorded replays to its edges, by the rules of task traces.
#pragma once

#include "trace/graphs/call_tasks.hpp"
#include "trace/tasks/task_rules.hpp"

namespace kernelproof {

/// Throws InputError unless these are the graphs that the record counts, and each is a DAG. All
/// else in this folder relies on that.
void require_graphs(const CaseRecord& record, const std::vector<CapturedGraph>& captures);

/// Its warnings say what could not be matched, which is no violation.
TraceCheck check_replay(const GraphRecord& record, const CapturedGraph& shape, CallTimes times);
/// All that are kept.
TraceCheck check_replays(const GraphRecord& record, const CapturedGraph& shape);

}  // namespace kernelproof
