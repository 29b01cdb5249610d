#include <algorithm>
#include <set>

#include <kernelproof/random.hpp>

#include "reference/softmax/problems.hpp"
#include "tests/support/runs.hpp"
#include "tests/support/tensor_files.hpp"
#include "trace/tasks/task_rules.hpp"
#include "trace/tasks/task_sources.hpp"

namespace kernelproof::test {
namespace {

constexpr std::int64_t epoch_ns = 1'700'000'000'000'000'001;

struct Generated {
  std::vector<std::int32_t> offsets = {0};
  TaskGraph graph;
  std::vector<TaskRecord> tasks;
};

// Stage by stage, with idle time after each task; worker w stays on SM w.
Generated legal_schedule(Random& random) {
  Generated made;
  const auto below = [&](std::size_t bound) { return static_cast<int>(random.below(bound)); };
  for (int rows = 2 + below(5); rows > 0; --rows)
    made.offsets.push_back(made.offsets.back() + 1 + below(4));
  made.graph =
      softmax_task_graph(std::vector<std::int64_t>(made.offsets.begin(), made.offsets.end()));
  std::vector<std::int64_t> free_ns(4, epoch_ns);
  for (int id = 0; const Task& task : made.graph.tasks) {
    if (id > 0 && task.stage != made.tasks.back().task.stage)
      std::ranges::fill(free_ns, std::ranges::max(free_ns));
    const int worker = below(free_ns.size());
    const std::int64_t start_ns = free_ns[worker] + below(2);
    free_ns[worker] = start_ns + 1 + below(50);
    made.tasks.push_back({id++, task, worker, worker, 1, start_ns, free_ns[worker]});
  }
  return made;
}

void break_rule(const std::string& rule, Generated& made, Random& random) {
  TaskRecord& any = made.tasks[random.below(made.tasks.size())];
  TaskRecord& other = made.tasks[&any == made.tasks.data() ? 1 : 0];
  const TaskEdge edge = made.graph.edges[random.below(made.graph.edges.size())];
  if (rule == "coverage") made.tasks.erase(made.tasks.begin() + any.id);
  if (rule == "visits") any.visits = 2;
  if (rule == "interval") any.end_ns = any.start_ns - 1;
  if (rule == "dependency")
    made.tasks[edge.consumer].start_ns = made.tasks[edge.producer].end_ns - 1;
  if (rule == "phase") made.tasks[made.offsets.back()].end_ns = made.tasks.back().start_ns + 1;
  if (rule == "sm_range") any.sm = 9;
  if (rule == "worker_overlap" || rule == "sm_capacity") {
    (rule == "sm_capacity" ? other.sm : other.worker) = any.worker;
    other.start_ns = any.start_ns;
    other.end_ns = any.end_ns;
  }
}

void write_case(const Scratch& scratch, const Generated& made) {
  std::string csv = "id,stage,row,tile,sm,worker,visits,start_ns,end_ns\n";
  for (const TaskRecord& t : made.tasks) {
    csv += fmt::format("{},{},{},{},{},{},{},{},{}\n", t.id, t.task.stage, t.task.row, t.task.tile,
                       t.sm, t.worker, t.visits, t.start_ns, t.end_ns);
  }
  scratch.write("trace/c/phased_graph_7_trace.csv", csv);
  scratch.write("trace/c/tile_offsets.i32", bytes_of(made.offsets));
  scratch.write("trace/c/metadata.jsonl",
                R"({"kind": "device", "name": "x", "sms": 4, "sm_id_limit": 9})"
                "\n"
                R"({"kind": "dag", "active_blocks_per_sm": 1})");
}

// A diamond: 10 -> {20, 5000000000} -> 40, whose longer side takes 300 ns.
std::string diamond(const Scratch& scratch, std::int64_t last_start_ns) {
  return scratch.write(
      "tasks.csv",
      fmt::format("id,sm,worker,start_ns,end_ns\n10,0,0,{},{}\n20,0,0,{},{}\n5000000000,3,1,{},{}"
                  "\n40,0,0,{},{}\n",
                  epoch_ns, epoch_ns + 100, epoch_ns + 100, epoch_ns + 200, epoch_ns + 100,
                  epoch_ns + 400, epoch_ns + last_start_ns, epoch_ns + last_start_ns + 100));
}
const std::string diamond_edges = "producer,consumer\n10,20\n10,5000000000\n20,40\n5000000000,40\n";

}  // namespace

TEST_CASE("generated legal schedules pass and a broken rule is named") {
  const Scratch scratch;
  Random random(8);
  for (int trial = 0; trial < 40; ++trial) {
    for (const std::string rule : {"", "coverage", "visits", "interval", "dependency", "phase",
                                   "sm_range", "worker_overlap", "sm_capacity"}) {
      Generated made = legal_schedule(random);
      break_rule(rule, made, random);
      random.shuffle(made.tasks);
      write_case(scratch, made);
      std::set<std::string> named = {"unread"};
      read_folder_traces(scratch.root(), [&](const FoundTrace& found) {
        named.clear();
        for (const auto& each : check_task_trace(found.graph, found.trace, found.device).violations)
          named.insert(each.rule);
      });
      INFO(rule << ", trial " << trial);
      REQUIRE((rule.empty() ? named.empty() : named.contains(rule)));
    }
  }
}

TEST_CASE("a lone softmax CSV gives its own task graph") {
  const Scratch scratch;
  Random random(9);
  const Generated made = legal_schedule(random);
  write_case(scratch, made);
  std::filesystem::copy(scratch / "trace/c/phased_graph_7_trace.csv", scratch / "lone.csv");
  const Json trace = execute({"kernelproof", "trace", scratch / "lone.csv", "--json"})
                         .json()
                         .at("traces")
                         .array()
                         .at(0);
  CHECK(trace.at("violations").array().empty());
  CHECK(trace.at("tiles").integer() == made.offsets.back());
  CHECK(trace.at("b_before_last_a").integer() == 0);
  CHECK_CONTAINS(trace.at("warnings").brief(), "phases are unchecked");
}

TEST_CASE("any task graph gets its critical path and each SM's load") {
  const Scratch scratch;
  const Words edges = {"--edges", scratch.write("edges.csv", diamond_edges), "--json"};
  const auto examine = [&](std::int64_t last_start_ns) {
    return execute(Words{"kernelproof", "trace", diamond(scratch, last_start_ns)} + edges)
        .json()
        .at("traces")
        .array()
        .at(0);
  };
  const Json trace = examine(400);
  CHECK(trace.at("span_us").number() == 0.5);
  CHECK(trace.at("critical_path").brief() == "[10,5000000000,40]");
  CHECK(trace.at("critical_path_us").number() == 0.5);
  CHECK(trace.at("balanced_us").number() == 0.3);
  CHECK(trace.at("observed_sms").brief() == "[0,3]");
  CHECK(trace.at("sms").array()[0].at("busy_us").number() == 0.3);
  CHECK(trace.at("sms").array()[0].at("longest_gap_us").number() == 0.2);
  CHECK(trace.at("limit").text() == "dependencies");
  CHECK(examine(4000).at("limit").text() == "schedule");
  CHECK_CONTAINS(examine(399).at("violations").brief(),
                 "task 40 (1700000000000000400 to 1700000000000000500 ns) starts before its "
                 "producer, task 5000000000");
  CHECK(execute(Words{"kernelproof", "trace", diamond(scratch, 399)} + edges).code == 1);
}

TEST_CASE("cycles and unknown ids among the edges are errors") {
  const Scratch scratch;
  const auto refusal = [&](const std::string& more) {
    const Outcome outcome = execute({"kernelproof", "trace", diamond(scratch, 400), "--edges",
                                     scratch.write("edges.csv", diamond_edges + more)});
    CHECK(outcome.code == 2);
    return outcome.err;
  };
  CHECK_CONTAINS(refusal("40,20\n"), "40 -> 20");
  CHECK_CONTAINS(refusal("40,40\n"), "cycle: 40 -> 40");
  CHECK_CONTAINS(refusal("40,7\n"), "edges.csv: an edge names task 7");
}

TEST_CASE("a run's traces are checked and drawn") {
  const Scratch scratch;
  REQUIRE(execute(short_run(scratch) + Words{"--case", "dag-8-ragged", "--case", "row-1x8"}).code ==
          0);
  const Outcome all = execute({"kernelproof", "trace", scratch / "run", "--json"});
  CHECK(all.code == 0);
  REQUIRE(all.json().at("traces").array().size() == 12);
  CHECK(all.json().at("traces").array().front().at("c_before_last_a").integer() == 0);
  CHECK(all.json().at("traces").array().back().at("c_before_last_a").integer() > 0);

  const Outcome one = execute({"kernelproof", "trace", scratch / "run", "--only", "dag_graph/0",
                               "--perfetto", scratch / "timeline.json"});
  CHECK_CONTAINS(one.out, "The limit is the");
  const Json timeline = Json::parse(read_text_file(scratch / "timeline.json"));
  std::map<std::string, int> phases;
  for (const Json& event : timeline.at("traceEvents").array()) ++phases[event.at("ph").text()];
  CHECK(phases["X"] == 2 * 64 + 8);
  CHECK(phases["s"] == 2 * 64);
  CHECK(phases["f"] == 2 * 64);
}

}  // namespace kernelproof::test
