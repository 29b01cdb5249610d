#include "trace/tasks/schedule.hpp"

#include <algorithm>
#include <array>
#include <queue>

#include "trace/tasks/task_order.hpp"

namespace kernelproof {
namespace {

// Exact for any sound pair of times, and 0 for a pair in the wrong order.
double between_ns(std::int64_t start_ns, std::int64_t end_ns) {
  if (end_ns < start_ns) return 0;
  return static_cast<double>(static_cast<std::uint64_t>(end_ns) -
                             static_cast<std::uint64_t>(start_ns));
}

SmLoad load_of(std::span<const PlacedTask> tasks, double span_ns) {
  SmLoad load{tasks[0].place, std::ssize(tasks)};
  std::priority_queue<std::int64_t, std::vector<std::int64_t>, std::greater<>> running_ends;
  std::int64_t reached_ns = tasks[0].start_ns;
  double busy_ns = 0;
  for (const PlacedTask& task : tasks) {
    if (task.start_ns > reached_ns) ++load.gaps;
    load.longest_gap_us =
        std::max(load.longest_gap_us, between_ns(reached_ns, task.start_ns) / 1e3);
    busy_ns += between_ns(std::max(reached_ns, task.start_ns), task.end_ns);
    reached_ns = std::max(reached_ns, task.end_ns);
    while (!running_ends.empty() && running_ends.top() <= task.start_ns) running_ends.pop();
    running_ends.push(task.end_ns);
    load.most_at_once = std::max(load.most_at_once, static_cast<int>(running_ends.size()));
  }
  load.busy_us = busy_ns / 1e3;
  load.idle_us = (span_ns - busy_ns) / 1e3;
  return load;
}

void measure_load(const TaskTrace& trace, Schedule& schedule) {
  double work_ns = 0;
  std::int64_t end_ns = INT64_MIN;
  schedule.start_ns = INT64_MAX;
  for (const TaskRecord& task : trace.tasks) {
    work_ns += between_ns(task.start_ns, task.end_ns);
    schedule.start_ns = std::min(schedule.start_ns, task.start_ns);
    end_ns = std::max(end_ns, task.end_ns);
  }
  const double span_ns = between_ns(schedule.start_ns, end_ns);
  schedule.span_us = span_ns / 1e3;

  const std::vector<PlacedTask> placed = tasks_by_place(trace, &TaskRecord::sm);
  double places = 0;
  double busy_us = 0;
  double most_busy_us = 0;
  for (auto first = placed.begin(); first != placed.end();) {
    const auto end = std::ranges::upper_bound(placed, first->place, {}, &PlacedTask::place);
    const SmLoad& load =
        schedule.sms.emplace_back(load_of({std::exchange(first, end), end}, span_ns));
    places += load.most_at_once;
    busy_us += load.busy_us;
    most_busy_us = std::max(most_busy_us, load.busy_us);
  }
  if (busy_us <= 0) return;
  schedule.imbalance = most_busy_us * static_cast<double>(schedule.sms.size()) / busy_us;
  schedule.balanced_us = work_ns / places / 1e3;
}

void find_critical_path(const TaskGraph& graph, const TaskTrace& trace, Schedule& schedule) {
  if (graph.tasks.empty()) return;
  std::vector<double> own_ns;
  own_ns.reserve(graph.tasks.size());
  const std::vector<const TaskRecord*> records = records_by_id(graph, trace);
  for (const TaskRecord* task : records) {
    own_ns.push_back(task != nullptr ? between_ns(task->start_ns, task->end_ns) : 0);
  }
  std::vector<double> lead_ns(own_ns.size());  // Of the longest chain, up to each one's start.
  std::vector<std::int32_t> previous(own_ns.size(), -1);
  for (const auto [producer, consumer] : edges_in_order(graph, trace.ids)) {
    double step_ns = own_ns[producer];  // Less what it runs beside its consumer.
    if (records[producer] != nullptr && records[consumer] != nullptr)
      step_ns =
          std::min(step_ns, between_ns(records[producer]->start_ns, records[consumer]->start_ns));
    if (lead_ns[producer] + step_ns <= lead_ns[consumer]) continue;
    lead_ns[consumer] = lead_ns[producer] + step_ns;
    previous[consumer] = producer;
  }
  std::vector<double>& path_ns = lead_ns;
  std::ranges::transform(lead_ns, own_ns, path_ns.begin(), std::plus());
  auto task = static_cast<std::int32_t>(std::ranges::max_element(path_ns) - path_ns.begin());
  schedule.critical_path_us = path_ns[task] / 1e3;
  for (; task >= 0; task = previous[task]) schedule.critical_path.push_back(trace.given_id(task));
  std::ranges::reverse(schedule.critical_path);
}

}  // namespace

std::string limit_name(Limit limit) {
  return std::array{"schedule", "dependencies", "work"}.at(static_cast<std::size_t>(limit));
}

Limit Schedule::limit() const {
  if (span_us > 1.25 * std::max(critical_path_us, balanced_us)) return Limit::schedule;
  return critical_path_us > balanced_us ? Limit::dependencies : Limit::work;
}

Schedule analyze_schedule(const TaskGraph& graph, const TaskTrace& trace) {
  Schedule schedule;
  measure_load(trace, schedule);
  find_critical_path(graph, trace, schedule);
  return schedule;
}

}  // namespace kernelproof
