#include "trace/tasks/perfetto.hpp"

#include <algorithm>
#include <map>

#include "core/text/text.hpp"
#include "trace/tasks/task_order.hpp"

namespace kernelproof {
namespace {

std::string microseconds(std::int64_t from_ns, std::int64_t to_ns) {
  const std::uint64_t ns = static_cast<std::uint64_t>(std::max(from_ns, to_ns)) - from_ns;
  return fmt::format("{}.{:03}", ns / 1000, ns % 1000);
}

}  // namespace

void PerfettoTimeline::add(const FoundTrace& found) {
  const TaskTrace& trace = found.trace;
  if (trace.tasks.empty()) return;
  const auto out = std::back_inserter(events_);
  const auto name_track = [&](const char* kind, int process, int thread, const std::string& name) {
    fmt::format_to(out,
                   R"({{"ph":"M","name":"{}_name","pid":{},"tid":{},"args":{{"name":{}}}}},)"
                   "\n",
                   kind, process, thread, Json(printable(name)).brief());
  };
  std::map<std::pair<int, int>, std::string> tracks;  // By SM and worker.
  for (const TaskRecord& task : trace.tasks) tracks[{task.sm, task.worker}];
  std::map<int, int> processes;
  for (auto& [place, track] : tracks) {
    int& process = processes[place.first];
    if (process == 0) {
      process = ++last_track_;
      name_track("process", process, 0,
                 fmt::format("{}{} SM {}", found.file, found.device.simulated ? " (simulated)" : "",
                             place.first));
    }
    name_track("thread", process, ++last_track_, fmt::format("worker {}", place.second));
    track = fmt::format(R"("pid":{},"tid":{})", process, last_track_);
  }

  // An arrow's ends bind to the slice that is open on their track, so each follows its own slice.
  const auto records = records_by_id(found.graph, trace);
  std::vector<std::vector<std::int64_t>> arrows(trace.tasks.size());  // Negative where it ends.
  for (const TaskEdge& edge : found.graph.edges) {
    if (records[edge.producer] == nullptr || records[edge.consumer] == nullptr) continue;
    arrows[records[edge.producer] - trace.tasks.data()].push_back(++last_arrow_);
    arrows[records[edge.consumer] - trace.tasks.data()].push_back(-last_arrow_);
  }
  const std::int64_t origin_ns = std::ranges::min(trace.tasks, {}, &TaskRecord::start_ns).start_ns;
  for (const PlacedTask& placed : tasks_by_place(trace, &TaskRecord::worker)) {
    const TaskRecord& task = trace.tasks[placed.index];
    const std::string place = fmt::format(R"({},"ts":{})", tracks[{task.sm, task.worker}],
                                          microseconds(origin_ns, task.start_ns));
    fmt::format_to(
        out,
        R"({{"ph":"X","name":"stage {}",{},"dur":{},"args":{{"id":{},"row":{},"tile":{}}}}},)"
        "\n",
        task.task.stage, place, microseconds(task.start_ns, task.end_ns), trace.given_id(task.id),
        task.task.row, task.task.tile);
    for (const std::int64_t arrow : arrows[placed.index]) {
      fmt::format_to(out,
                     R"({{"ph":{},"cat":"edge","name":"edge","id":{},{}}},)"
                     "\n",
                     arrow > 0 ? R"("s")" : R"("f","bp":"e")", std::abs(arrow), place);
    }
  }
}

std::string PerfettoTimeline::text() && {
  if (!events_.empty()) events_.resize(events_.size() - 2);
  events_.insert(0, "{\"displayTimeUnit\":\"ns\",\"traceEvents\":[\n");
  return std::move(events_ += "\n]}\n");
}

}  // namespace kernelproof
