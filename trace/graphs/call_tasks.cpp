#include "trace/graphs/call_tasks.hpp"

#include <algorithm>
#include <set>

#include "trace/tasks/task_order.hpp"

namespace kernelproof {

std::vector<CallTimes> calls_of(const std::vector<NodeTime>& times) {
  std::vector<CallTimes> calls;
  for (auto first = times.begin(); first != times.end();) {
    const auto end =
        std::find_if(first, times.end(), [&](auto& it) { return it.call != first->call; });
    calls.emplace_back(std::exchange(first, end), end);
  }
  return calls;
}

CallTasks::CallTasks(const CapturedGraph& shape, CallTimes times) {
  const auto nodes = static_cast<std::int32_t>(shape.nodes.size());
  graph.tasks.resize(nodes);
  std::set<std::pair<std::int32_t, std::int32_t>> early;
  for (const GraphEdge& edge : shape.edges) {
    graph.edges.push_back({edge.producer, edge.consumer});
    if (edge.programmatic != 0) early.emplace(edge.producer, edge.consumer);
  }
  const std::vector<TaskEdge> ordered = edges_in_order(graph);

  std::vector<std::size_t> places(nodes, SIZE_MAX);  // Among the trace's records.
  const auto add = [&](std::int32_t id, std::int64_t start_ns, std::int64_t end_ns) {
    if (id < nodes) places[id] = trace.tasks.size();
    trace.tasks.push_back({id, graph.tasks[id], 0, 0, 1, start_ns, end_ns});
  };
  for (const NodeTime& time : times) {
    if (time.node < 0) graph.tasks.push_back({node_stage::unmatched});
    add(time.node < 0 ? nodes + static_cast<std::int32_t>(unmatched++) : time.node, time.start_ns,
        time.end_ns);
  }
  const std::int64_t first_ns = std::ranges::min(times, {}, &NodeTime::start_ns).start_ns;
  for (std::int32_t node = 0; node < nodes; ++node) {
    if (places[node] != SIZE_MAX) continue;
    unrecorded += is_device_work(shape.nodes[node].kind) ? 1 : 0;
    add(node, first_ns, first_ns);
  }
  for (const auto [producer, consumer] : ordered) {
    if (places[consumer] < times.size()) continue;
    const TaskRecord& before = trace.tasks[places[producer]];
    TaskRecord& task = trace.tasks[places[consumer]];
    task.start_ns = task.end_ns = std::max(
        task.end_ns, early.contains({producer, consumer}) ? before.start_ns : before.end_ns);
  }
}

}  // namespace kernelproof
