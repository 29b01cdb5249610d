#include "trace/tasks/task_rules.hpp"

#include <algorithm>
#include <map>
#include <queue>

#include "core/text/text.hpp"
#include "trace/tasks/task_order.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t max_examples = 3;

std::string labels(const Task& task) {
  return fmt::format("stage {}, row {}, tile {}", task.stage, task.row, task.tile);
}

class Checker {
 public:
  Checker(const TaskGraph& graph, const TaskTrace& trace,
          std::function<std::string(std::int32_t)> name_of)
      : graph_(graph),
        trace_(trace),
        name_of_(std::move(name_of)),
        by_id_(records_by_id(graph, trace)) {}

  void coverage() {
    for (const TaskRecord& task : trace_.tasks) {
      if (task.id < 0 || task.id >= std::ssize(by_id_)) {
        report("coverage", [&] { return describe(task) + " is not in the task graph"; });
      } else if (by_id_[task.id] != &task) {
        report("coverage", [&] { return describe(task) + " is recorded more than once"; });
      } else if (task.task != graph_.tasks[task.id]) {
        report("coverage", [&] {
          return fmt::format("{} says {}, but its id means {}", describe(task), labels(task.task),
                             labels(graph_.tasks[task.id]));
        });
      }
    }
    for (std::size_t id = 0; id < by_id_.size(); ++id) {
      if (by_id_[id] == nullptr)
        report("coverage", [&] { return fmt::format("task {} is missing", id); });
    }
  }

  // A user's times may be counted from the first task. Beside a clock's own readings, which are
  // far larger than the trace is long, a 0 is still a time that was never written.
  bool counts_from_zero() const {
    std::int64_t first_end = INT64_MAX;
    std::int64_t last_end = 0;
    for (const TaskRecord& task : trace_.tasks) {
      if (task.end_ns > 0) first_end = std::min(first_end, task.end_ns);
      last_end = std::max(last_end, task.end_ns);
    }
    constexpr std::int64_t second_ns = 1'000'000'000;
    return trace_.from_csv && last_end > 0 &&
           (first_end < second_ns || first_end / 1000 < last_end - first_end);
  }

  void visits_and_intervals() {
    const std::int64_t earliest_ns = counts_from_zero() ? 0 : 1;
    for (const TaskRecord& task : trace_.tasks) {
      if (task.visits != 1) {
        report("visits",
               [&] { return fmt::format("{} ran {} times", describe(task), task.visits); });
      }
      if (task.start_ns < earliest_ns || task.start_ns > task.end_ns) {
        report("interval", [&] {
          return fmt::format("{} does not keep 0 {} start <= end", describe(task),
                             earliest_ns == 0 ? "<=" : "<");
        });
      }
    }
  }

  void dependency(const LooseEdge& edge) {
    const TaskRecord* producer = by_id_.at(edge.producer);
    const TaskRecord* consumer = by_id_.at(edge.consumer);
    if (producer == nullptr || consumer == nullptr) return;
    const std::int64_t ready_ns = edge.is_early ? producer->start_ns : producer->end_ns;
    if (consumer->start_ns >= ready_ns - edge.slack_ns) return;
    report("dependency", [&] {
      return fmt::format("{} starts before its producer, {}, {}", describe(*consumer),
                         describe(*producer), edge.is_early ? "starts" : "ends");
    });
  }

  void phases() {
    if (std::ranges::count(graph_.dataflow_variants, trace_.variant) > 0) return;
    std::map<std::int32_t, const TaskRecord*> last_of_stage;
    for (const TaskRecord* task : by_id_) {
      if (task == nullptr) continue;
      const TaskRecord*& last = last_of_stage[graph_.tasks[task->id].stage];
      if (last == nullptr || task->end_ns > last->end_ns) last = task;
    }
    for (const TaskRecord* task : by_id_) {
      if (task == nullptr) continue;
      const auto own = last_of_stage.find(graph_.tasks[task->id].stage);
      if (own == last_of_stage.begin()) continue;
      const auto previous = std::prev(own);
      if (task->start_ns >= previous->second->end_ns) continue;
      report("phase", [&] {
        return fmt::format("{} of stage {} starts before stage {} ends with {}", describe(*task),
                           own->first, previous->first, describe(*previous->second));
      });
    }
  }

  void sm_range(const DeviceInfo& device) {
    std::int64_t unknown = 0;
    std::int64_t past_count = 0;
    for (const TaskRecord& task : trace_.tasks) {
      unknown += task.sm == -1 ? 1 : 0;
      past_count += device.sm_id_limit == 0 && device.sms > 0 && task.sm >= device.sms ? 1 : 0;
      if (task.sm >= -1 && (device.sm_id_limit == 0 || task.sm < device.sm_id_limit)) continue;
      report("sm_range", [&] {
        return fmt::format("{} ran on SM {}, which the device does not have", describe(task),
                           task.sm);
      });
    }
    if (unknown > 0)
      skip(fmt::format("placement is unchecked for {} tasks with no SM id", unknown));
    if (past_count > 0) {
      warn(fmt::format("{} tasks have an SM id past the count of {}, but ids may have gaps",
                       past_count, device.sms));
    }
  }

  void workers() {
    const PlacedTask* latest = nullptr;  // Of this worker's tasks so far, the one that ends last.
    std::int64_t moves = 0;
    const auto sm_of = [&](const PlacedTask& task) { return trace_.tasks[task.index].sm; };
    for (const PlacedTask& task : tasks_by_place(trace_, &TaskRecord::worker)) {
      if (latest != nullptr && latest->place != task.place) latest = nullptr;
      if (latest != nullptr && task.start_ns < latest->end_ns) {
        report("worker_overlap", [&] {
          return fmt::format("worker {} runs {} and {} at once", task.place, describe(*latest),
                             describe(task));
        });
      }
      if (trace_.persistent && latest != nullptr && sm_of(*latest) != sm_of(task)) ++moves;
      if (latest == nullptr || task.end_ns >= latest->end_ns) latest = &task;
    }
    if (moves > 0) {
      warn(fmt::format("persistent workers changed SM {} times, as preemption can make them",
                       moves));
    }
  }

  void sm_capacity() {
    if (trace_.tasks_per_sm <= 0) {
      skip("SM capacity is unchecked: no limit is on record");
      return;
    }
    std::priority_queue<std::int64_t, std::vector<std::int64_t>, std::greater<>> running_ends;
    std::int32_t sm = -1;
    for (const PlacedTask& task : tasks_by_place(trace_, &TaskRecord::sm)) {
      if (task.place < 0) continue;
      if (std::exchange(sm, task.place) != task.place) running_ends = {};
      while (!running_ends.empty() && running_ends.top() <= task.start_ns) running_ends.pop();
      running_ends.push(task.end_ns);
      if (std::ssize(running_ends) <= trace_.tasks_per_sm) continue;
      report("sm_capacity", [&] {
        return fmt::format("with {}, SM {} runs {} tasks at once; its limit is {}", describe(task),
                           sm, running_ends.size(), trace_.tasks_per_sm);
      });
    }
  }

  TraceCheck take() { return std::move(result_); }

 private:
  // A flood is only counted, so its messages are never made.
  template <class Describe>
  void report(std::string_view rule, Describe&& describe_breach) {
    auto found = std::ranges::find(result_.violations, rule, &Violation::rule);
    if (found == result_.violations.end()) {
      found = result_.violations.insert(found, {std::string(rule), 0, {}});
    }
    ++found->count;
    if (found->examples.size() < max_examples) found->examples.push_back(describe_breach());
  }

  void warn(std::string warning) { result_.warnings.push_back(std::move(warning)); }
  void skip(const std::string& warning) { result_.unchecked.push_back(warning); }

  std::string describe(const TaskRecord& task) const {
    return fmt::format("{} ({} to {} ns)", name_of_(task.id), task.start_ns, task.end_ns);
  }
  std::string describe(const PlacedTask& task) const { return describe(trace_.tasks[task.index]); }

  const TaskGraph& graph_;
  const TaskTrace& trace_;
  std::function<std::string(std::int32_t)> name_of_;
  std::vector<const TaskRecord*> by_id_;
  TraceCheck result_;
};

}  // namespace

std::string Violation::message() const {
  const std::int64_t more = count - std::ssize(examples);
  return fmt::format("{}{}", fmt::join(examples, "; "),
                     more > 0 ? fmt::format("; and {} more", more) : "");
}

Json violations_json(const std::vector<Violation>& violations) {
  Json::Array all;
  for (const Violation& violation : violations) {
    all.emplace_back(Json::Object{
        {"rule", violation.rule}, {"message", violation.message()}, {"count", violation.count}});
  }
  return all;
}

std::string TraceCheck::breaches() const {
  std::vector<std::string> all;
  all.reserve(violations.size());
  for (const Violation& violation : violations)
    all.push_back(fmt::format("rule {}: {}", violation.rule, violation.message()));
  return fmt::format("{}", fmt::join(all, ". "));
}

TraceCheck check_task_order(const TaskGraph& graph, const TaskTrace& trace,
                            const std::vector<LooseEdge>& edges,
                            const std::function<std::string(std::int32_t)>& name_of) {
  Checker checker(graph, trace, name_of);
  checker.coverage();
  checker.visits_and_intervals();
  for (const LooseEdge& edge : edges) checker.dependency(edge);
  return checker.take();
}

TraceCheck check_task_trace(const TaskGraph& graph, const TaskTrace& trace,
                            const DeviceInfo& device) {
  Checker checker(graph, trace,
                  [&](auto id) { return fmt::format("task {}", trace.given_id(id)); });
  checker.coverage();
  checker.visits_and_intervals();
  for (const TaskEdge& edge : graph.edges) checker.dependency({edge});
  checker.phases();
  checker.sm_range(device);
  checker.workers();
  checker.sm_capacity();
  return checker.take();
}

}  // namespace kernelproof
