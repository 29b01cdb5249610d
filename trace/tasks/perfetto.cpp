#include "trace/tasks/perfetto.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/intervals.hpp"
#include "core/text/text.hpp"
#include "trace/graphs/call_tasks.hpp"
#include "trace/tasks/task_order.hpp"

namespace kernelproof {
namespace {

std::string microseconds(std::int64_t from_ns, std::int64_t to_ns) {
  const std::uint64_t ns = static_cast<std::uint64_t>(std::max(from_ns, to_ns)) - from_ns;
  return fmt::format("{}.{:03}", ns / 1000, ns % 1000);
}

// Perfetto binds an arrow by its time, and needs its start to come first. Where a coarse clock
// gives equal times, tasks are therefore drawn a nanosecond apart, in an order that the edges
// allow.
std::vector<Span> without_ties(const TaskGraph& graph, const TaskTrace& trace,
                               const std::vector<const TaskRecord*>& records,
                               std::vector<std::size_t>& order) {
  std::vector<std::vector<std::size_t>> producers(trace.tasks.size());
  std::vector<std::int32_t> depths(trace.tasks.size());
  for (const TaskEdge& edge : edges_in_order(graph, trace.ids)) {
    if (records[edge.producer] == nullptr || records[edge.consumer] == nullptr) continue;
    const std::size_t from = records[edge.producer] - trace.tasks.data();
    const std::size_t to = records[edge.consumer] - trace.tasks.data();
    producers[to].push_back(from);
    depths[to] = std::max(depths[to], depths[from] + 1);
  }
  order.resize(trace.tasks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    return std::tuple(trace.tasks[i].start_ns, trace.tasks[i].end_ns, depths[i]);
  });
  const auto after = [](std::int64_t ns) { return ns + (ns < INT64_MAX ? 1 : 0); };
  std::vector<Span> drawn(trace.tasks.size());
  std::map<std::pair<int, int>, std::size_t> last_on_track;
  for (const std::size_t i : order) {
    const TaskRecord& task = trace.tasks[i];
    std::int64_t start_ns = task.start_ns;
    const auto [last, is_first] = last_on_track.try_emplace({task.sm, task.worker}, i);
    if (!is_first) producers[i].push_back(std::exchange(last->second, i));
    for (const std::size_t earlier : producers[i]) {
      if (trace.tasks[earlier].end_ns <= task.start_ns)
        start_ns = std::max(start_ns, after(drawn[earlier].end_ns));
    }
    drawn[i] = {start_ns, std::max(task.end_ns, after(start_ns))};
  }
  return drawn;
}

}  // namespace

void PerfettoTimeline::add(const FoundTrace& found) {
  const TaskTrace& trace = found.trace;
  if (trace.tasks.empty()) return;
  const bool are_nodes = !found.names.empty();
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
                 fmt::format("{}{}{}", found.file, found.device.simulated ? " (simulated)" : "",
                             are_nodes ? "" : fmt::format(" SM {}", place.first)));
    }
    name_track("thread", process, ++last_track_,
               fmt::format("{} {}", are_nodes ? "lane" : "worker", place.second));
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
  std::vector<std::size_t> order;
  const std::vector<Span> drawn = without_ties(found.graph, trace, records, order);
  for (const std::size_t index : order) {
    const TaskRecord& task = trace.tasks[index];
    const std::string place = fmt::format(R"({},"ts":{})", tracks[{task.sm, task.worker}],
                                          microseconds(origin_ns, drawn[index].start_ns));
    fmt::format_to(out, R"({{"ph":"X",{},"dur":{},)", place,
                   microseconds(drawn[index].start_ns, drawn[index].end_ns));
    if (are_nodes) {
      fmt::format_to(out, R"("name":{},"args":{{"id":{},"on the critical path":{}}}}},)",
                     Json(printable(found.names[task.id])).brief(), task.id,
                     task.task.stage == node_stage::critical);
    } else {
      fmt::format_to(out, R"("name":"stage {}","args":{{"id":{},"row":{},"tile":{}}}}},)",
                     task.task.stage, trace.given_id(task.id), task.task.row, task.task.tile);
    }
    events_ += '\n';
    for (const std::int64_t arrow : arrows[index]) {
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
