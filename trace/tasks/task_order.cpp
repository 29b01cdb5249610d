#include "trace/tasks/task_order.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <unordered_map>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// Each task that is still waiting has a producer that is, so going backwards must come round.
[[noreturn]] void throw_cycle(const TaskGraph& graph, const std::vector<std::int32_t>& waiting,
                              const std::vector<std::int64_t>& ids) {
  std::vector<std::int32_t> producer(waiting.size());
  std::int32_t task = 0;
  for (const TaskEdge& edge : graph.edges) {
    if (waiting[edge.producer] > 0) task = producer[edge.consumer] = edge.producer;
  }
  for (std::size_t i = 0; i < waiting.size(); ++i) task = producer[task];
  std::vector<std::string> names;
  for (std::int32_t at = task; names.size() < 2 || at != producer[task]; at = producer[at]) {
    names.push_back(std::to_string(ids.empty() ? at : ids[at]));
  }
  std::ranges::reverse(names);
  if (names.size() > 10) names.resize(10), names.emplace_back("...");
  throw InputError(fmt::format("the edges form a cycle: {}", fmt::join(names, " -> ")));
}

}  // namespace

std::vector<TaskEdge> edges_in_order(const TaskGraph& graph, const std::vector<std::int64_t>& ids) {
  const std::size_t count = graph.tasks.size();
  std::vector<std::int32_t> waiting(count);
  std::vector<std::size_t> first(count + 1);
  for (const TaskEdge& edge : graph.edges) {
    for (const std::int32_t id : {edge.producer, edge.consumer}) {
      if (id >= 0 && id < std::ssize(waiting)) continue;
      throw InputError(fmt::format("an edge names task {}, but there are {} tasks", id, count));
    }
    ++waiting[edge.consumer];
    ++first[edge.producer];
  }
  std::partial_sum(first.begin(), first.end(), first.begin());
  std::vector<TaskEdge> by_producer(graph.edges.size());
  for (const TaskEdge& edge : graph.edges) by_producer[--first[edge.producer]] = edge;

  std::vector<TaskEdge> ordered;
  ordered.reserve(graph.edges.size());
  const auto release = [&](std::size_t task) {
    for (std::size_t i = first[task]; i < first[task + 1]; ++i) ordered.push_back(by_producer[i]);
  };
  for (std::size_t task = 0; task < count; ++task) {
    if (waiting[task] == 0) release(task);
  }
  for (std::size_t i = 0; i < ordered.size(); ++i) {
    if (--waiting[ordered[i].consumer] == 0) release(ordered[i].consumer);
  }
  if (ordered.size() < graph.edges.size()) throw_cycle(graph, waiting, ids);
  return ordered;
}

// Sorting each place by itself keeps the work in cache.
std::vector<PlacedTask> tasks_by_place(const TaskTrace& trace, std::int32_t TaskRecord::*place) {
  std::unordered_map<std::int32_t, std::size_t> next;
  for (const TaskRecord& task : trace.tasks) ++next[task.*place];
  const std::map<std::int32_t, std::size_t> counts(next.begin(), next.end());
  for (std::size_t total = 0; const auto& [id, count] : counts)
    next[id] = std::exchange(total, total + count);

  std::vector<PlacedTask> placed(trace.tasks.size());
  for (std::int32_t index = 0; const TaskRecord& task : trace.tasks) {
    placed[next[task.*place]++] = {task.start_ns, task.end_ns, task.*place, index++};
  }
  for (auto at = placed.begin(); const auto& entry : counts) {
    const auto end = at + static_cast<std::ptrdiff_t>(entry.second);
    std::sort(std::exchange(at, end), end, [](const PlacedTask& a, const PlacedTask& b) {
      return a.start_ns != b.start_ns ? a.start_ns < b.start_ns : a.end_ns < b.end_ns;
    });
  }
  return placed;
}

std::vector<const TaskRecord*> records_by_id(const TaskGraph& graph, const TaskTrace& trace) {
  std::vector<const TaskRecord*> records(graph.tasks.size());
  for (const TaskRecord& task : trace.tasks) {
    if (task.id >= 0 && task.id < std::ssize(records) && records[task.id] == nullptr)
      records[task.id] = &task;
  }
  return records;
}

}  // namespace kernelproof
