#include "trace/tasks/task_sources.hpp"

#include "core/text/text.hpp"
#include "store/flat/flat_layout.hpp"
#include "store/run/case_file.hpp"
#include "store/run/guarded_read.hpp"
#include "store/run/run_folder.hpp"
#include "trace/graphs/replay_rules.hpp"
#include "trace/softmax/flat_traces.hpp"
#include "trace/tasks/task_order.hpp"

namespace kernelproof {
namespace {

void read_run_traces(const RunFolder& folder, const OnTrace& on_trace, const OnGraph& on_graph) {
  for (const std::string& name : folder.read_record().planned_cases) {
    if (!folder.has_case(name) && !folder.is_finished()) continue;
    const Path path = folder.case_path(name);
    const CaseRecord record = GuardedRead::of_case(path).record();
    const CaseTraces found = read_case_traces(path);
    with_context(path.string(), [&] {
      edges_in_order(found.graph);
      require_graphs(record, found.captures);
    });
    for (const CapturedGraph& capture : found.captures) on_graph(record, capture);
    for (const TaskTrace& trace : found.traces) {
      on_trace({fmt::format("cases/{}.h5:/traces/{}/{}", name, trace.twin, trace.fixture),
                found.graph,
                trace,
                record.device,
                {},
                fmt::format("{}/{}/{}", name, trace.twin, trace.fixture)});
    }
  }
}

}  // namespace

void read_folder_traces(const Path& folder, const OnTrace& on_trace, const OnGraph& on_graph) {
  if (classify_folder(folder) == FolderKind::run)
    return read_run_traces(RunFolder(folder), on_trace, on_graph);
  read_flat_traces(folder, on_trace);
}

void read_csv_trace(const Path& csv, const Path& edges, const OnTrace& on_trace) {
  TaskTable table = read_tasks(csv, false);
  const DeviceInfo device = identify_flat_trace(csv, table.trace);
  std::vector<std::string> warnings;
  const bool is_own_graph = !edges.empty() || !table.has_labels;
  const TaskGraph graph =
      is_own_graph ? number_tasks(table, edges) : flat_task_graph(csv, table.trace, warnings);
  if (is_own_graph && graph.edges.empty()) {
    warnings.push_back(fmt::format("dependencies are unchecked: {}",
                                   edges.empty() ? "no --edges was given" : "there are no edges"));
  }
  table.ids = {};
  on_trace(
      {csv.filename(), graph, table.trace, device, warnings, flat_trace_label(csv.filename())});
}

}  // namespace kernelproof
