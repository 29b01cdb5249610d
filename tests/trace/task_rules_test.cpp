#include "trace/tasks/task_rules.hpp"

#include <set>

#include <kernelproof/random.hpp>

#include "tests/support/test.hpp"

namespace kernelproof::test {
namespace {

using Rules = std::set<std::string>;

constexpr std::int64_t far_epoch_ns = std::int64_t{1} << 60;  // Where a double cannot tell 1 ns.
const DeviceInfo device{.sms = 8, .sm_id_limit = 8};

// Two rows of one tile: tasks 0, 2 and 4 are one row's, and 1, 3 and 5 the other's.
const TaskGraph graph{{{0, 0, 0}, {0, 1, 1}, {1, 0, -1}, {1, 1, -1}, {2, 0, 0}, {2, 1, 1}},
                      {{0, 2}, {1, 3}, {2, 4}, {3, 5}},
                      {"dag"}};

// Each task has an SM and a worker of its own, and starts just as its producer ends.
TaskTrace legal_trace(const std::string& variant) {
  TaskTrace trace{variant + "_graph", variant, 0, 1, true, {}};
  for (int id = 0; id < 6; ++id) {
    const std::int64_t start_ns = far_epoch_ns + std::int64_t{10} * graph.tasks[id].stage;
    trace.tasks.push_back({id, graph.tasks[id], id, id, 1, start_ns, start_ns + 10});
  }
  return trace;
}

Rules broken(const std::function<void(std::vector<TaskRecord>&)>& edit,
             const std::string& variant = "dag") {
  TaskTrace trace = legal_trace(variant);
  edit(trace.tasks);
  Rules rules;
  for (const Violation& found : check_task_trace(graph, trace, device).violations) {
    rules.insert(found.rule);
  }
  return rules;
}

}  // namespace

TEST_CASE("each trace rule catches its own fault and no other") {
  CHECK(broken([](auto&) {}, "phased").empty());
  CHECK(broken([](auto& tasks) { tasks.pop_back(); }) == Rules{"coverage"});
  CHECK(broken([](auto& tasks) { tasks[5].id = 6; }) == Rules{"coverage"});
  CHECK(broken([](auto& tasks) { tasks[5].id = 4; }) == Rules{"coverage"});
  CHECK(broken([](auto& tasks) { tasks[5].task.row = 0; }) == Rules{"coverage"});
  CHECK(broken([](auto& tasks) { tasks[1].visits = 2; }) == Rules{"visits"});
  CHECK(broken([](auto& tasks) { tasks[0].start_ns = 0; }) == Rules{"interval"});
  CHECK(broken([](auto& tasks) { tasks[5].end_ns -= 11; }) == Rules{"interval"});
  CHECK(broken([](auto& tasks) { --tasks[2].start_ns; }) == Rules{"dependency"});
  CHECK(broken([](auto& tasks) { --tasks[5].start_ns; }) == Rules{"dependency"});
  CHECK(broken([](auto& tasks) { tasks[0].sm = 8; }) == Rules{"sm_range"});
  CHECK(broken([](auto& tasks) { tasks[1].worker = 0; }) == Rules{"worker_overlap"});
  CHECK(broken([](auto& tasks) { tasks[1].sm = 0; }) == Rules{"sm_capacity"});
}

TEST_CASE("only a dataflow variant may start a stage early") {
  const auto early = [](auto& tasks) { --tasks[0].end_ns, --tasks[2].start_ns; };
  CHECK(broken(early, "dag").empty());
  CHECK(broken(early, "separate") == Rules{"phase"});
}

TEST_CASE("a worker that moves and an unknown SM are warnings") {
  TaskTrace trace = legal_trace("dag");
  trace.tasks[2].worker = 0;
  trace.tasks[5].sm = -1;
  const TraceCheck check = check_task_trace(graph, trace, device);
  CHECK(check.violations.empty());
  CHECK_CONTAINS(list_text(check.warnings), "changed SM");
  CHECK_CONTAINS(list_text(check.unchecked), "placement is unchecked");
}

TEST_CASE("overlap and capacity agree with a check of all pairs in any record order") {
  Random random(3);
  for (int trial = 0; trial < 2000; ++trial) {
    bool same_worker = false;
    bool same_sm = false;
    const Rules rules = broken([&](std::vector<TaskRecord>& tasks) {
      for (TaskRecord& task : tasks) {
        task.start_ns = 1 + static_cast<std::int64_t>(random.below(20));
        task.end_ns = task.start_ns + static_cast<std::int64_t>(random.below(5));
        task.worker = static_cast<int>(random.below(3));
        task.sm = static_cast<int>(random.below(3));
      }
      random.shuffle(tasks);
      for (const TaskRecord& a : tasks) {
        for (const TaskRecord& b : tasks) {
          if (&a == &b || a.start_ns >= b.end_ns || b.start_ns >= a.end_ns) continue;
          same_worker = same_worker || a.worker == b.worker;
          same_sm = same_sm || a.sm == b.sm;
        }
      }
    });
    REQUIRE(rules.contains("worker_overlap") == same_worker);
    REQUIRE(rules.contains("sm_capacity") == same_sm);
  }
}

}  // namespace kernelproof::test
