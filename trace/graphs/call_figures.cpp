#include "trace/graphs/call_figures.hpp"

#include <algorithm>
#include <queue>

#include "trace/tasks/schedule.hpp"
#include "trace/tasks/task_order.hpp"

namespace kernelproof {
namespace {

double microseconds_of(std::int64_t ns) { return static_cast<double>(ns) / 1e3; }

std::int64_t span_ns(CallTimes times) {
  return std::ranges::max(times, {}, &NodeTime::end_ns).end_ns -
         std::ranges::min(times, {}, &NodeTime::start_ns).start_ns;
}

void measure_overlap(CallTimes times, CallFigures& figures) {
  std::vector<std::pair<std::int64_t, int>> changes;  // At equal times, the ends come first.
  for (const NodeTime& time : times) {
    changes.emplace_back(time.start_ns, 1);
    changes.emplace_back(std::max(time.start_ns, time.end_ns), -1);
  }
  std::ranges::sort(changes);
  int running = 0;
  for (std::size_t i = 0; i + 1 < changes.size(); ++i) {
    running += changes[i].second;
    const double length_us = microseconds_of(changes[i + 1].first - changes[i].first);
    figures.most_at_once = std::max(figures.most_at_once, running);
    if (running > 1) figures.side_by_side_us += length_us;
    if (running > 0 || length_us == 0) continue;
    ++figures.gaps;
    figures.gaps_us += length_us;
    figures.longest_gap_us = std::max(figures.longest_gap_us, length_us);
  }
}

// Each takes the first lane that is free.
void choose_lanes(TaskTrace& trace) {
  using Lane = std::pair<std::int64_t, std::int32_t>;  // With the time until which it is taken.
  std::priority_queue<Lane, std::vector<Lane>, std::greater<>> taken;
  std::priority_queue<std::int32_t, std::vector<std::int32_t>, std::greater<>> free;
  for (const PlacedTask& task : tasks_by_place(trace, &TaskRecord::sm)) {
    for (; !taken.empty() && taken.top().first <= task.start_ns; taken.pop())
      free.push(taken.top().second);
    if (free.empty()) free.push(static_cast<std::int32_t>(taken.size()));
    taken.emplace(task.end_ns, trace.tasks[task.index].worker = free.top());
    free.pop();
  }
}

}  // namespace

std::optional<CallFigures> typical_call(const CapturedGraph& shape,
                                        const std::vector<NodeTime>& all) {
  std::vector<std::pair<std::int64_t, CallTimes>> calls;
  for (const CallTimes call : calls_of(all)) calls.emplace_back(span_ns(call), call);
  if (calls.empty()) return std::nullopt;
  std::ranges::stable_sort(calls, {}, [](const auto& call) { return call.first; });
  const auto [length_ns, times] = calls[(calls.size() - 1) / 2];
  const bool has_nodes = std::ranges::max(times, {}, &NodeTime::node).node >= 0;
  static const CapturedGraph no_nodes;
  CallFigures figures{CallTasks(has_nodes ? shape : no_nodes, times), microseconds_of(length_ns)};
  measure_overlap(times, figures);
  figures.node_us.assign(shape.nodes.size(), NAN);
  for (const NodeTime& time : times) {
    if (time.node >= 0) figures.node_us[time.node] = microseconds_of(time.end_ns - time.start_ns);
  }

  CallTasks& tasks = figures.tasks;
  const auto work = std::ranges::count_if(shape.nodes, is_device_work, &GraphNode::kind);
  if (tasks.unrecorded == 0 && std::ranges::count(all, -1, &NodeTime::node) == 0 &&
      std::ranges::all_of(calls, [&](auto& call) { return std::ssize(call.second) >= work; })) {
    Schedule schedule = analyze_schedule(tasks.graph, tasks.trace);
    figures.critical_path_us = schedule.critical_path_us;
    figures.critical_path = std::move(schedule.critical_path);
  }
  for (const std::int64_t node : figures.critical_path)
    tasks.graph.tasks[node].stage = node_stage::critical;
  for (TaskRecord& task : tasks.trace.tasks) task.task = tasks.graph.tasks[task.id];
  choose_lanes(tasks.trace);
  return figures;
}

}  // namespace kernelproof
