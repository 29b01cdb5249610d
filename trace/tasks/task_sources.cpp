#include "trace/tasks/task_sources.hpp"

#include <algorithm>

#include "core/context.hpp"
#include "core/text/csv.hpp"
#include "core/text/text.hpp"
#include "reference/softmax/problems.hpp"
#include "store/flat/flat_layout.hpp"
#include "store/run/case_file.hpp"
#include "store/run/run_folder.hpp"
#include "trace/tasks/task_order.hpp"

namespace kernelproof {
namespace {

constexpr std::int64_t max_csv_bytes = std::int64_t{2} << 30;
// A graph far larger than its trace is damage, which must not cost memory.
constexpr std::int64_t max_tasks_per_record = 64;

struct TaskTable {
  TaskTrace trace;
  std::vector<std::int64_t> ids;  // Of each record, in full.
  bool has_labels = false;
};

TaskTable read_tasks(const Path& path, bool needs_labels) {
  const std::vector<CsvColumn> columns = {{{"id"}, true, 0, true},
                                          {{"stage"}, needs_labels},
                                          {{"row"}, needs_labels, -1},
                                          {{"tile"}, needs_labels, -1},
                                          {{"sm"}},
                                          {{"worker"}},
                                          {{"visits"}, needs_labels, 1},
                                          {{"start_ns"}, true, 0, true},
                                          {{"end_ns"}, true, 0, true}};
  return with_context(path.string(), [&] {
    TaskTable table;
    const std::string text = read_text_file(path, max_csv_bytes);
    table.trace.tasks.reserve(
        std::min<std::size_t>(std::ranges::count(text, '\n'), text.size() / 10));
    const auto present = read_integer_csv(text, columns, [&](std::span<const std::int64_t> row) {
      const auto small = [&](int i) { return static_cast<std::int32_t>(row[i]); };
      table.ids.push_back(row[0]);
      table.trace.tasks.push_back(
          {static_cast<std::int32_t>(std::clamp<std::int64_t>(row[0], INT32_MIN, INT32_MAX)),
           {small(1), small(2), small(3)},
           small(4),
           small(5),
           small(6),
           row[7],
           row[8]});
    });
    if (table.ids.empty()) throw InputError("it has a header, but no tasks");
    table.has_labels = present[1] && present[2] && present[3];
    return table;
  });
}

// Gives the tasks the ids 0, 1 and so on, and keeps their own for messages.
TaskGraph number_tasks(TaskTable& table, const Path& edges) {
  std::vector<std::int64_t>& ids = table.trace.ids = table.ids;
  std::ranges::sort(ids);
  ids.erase(std::unique(ids.begin(), ids.end()), ids.end());
  const auto index_of = [&](std::int64_t id) {
    if (id >= 0 && id < std::ssize(ids) && ids[id] == id) return static_cast<std::int32_t>(id);
    const auto found = std::ranges::lower_bound(ids, id);
    if (found != ids.end() && *found == id) return static_cast<std::int32_t>(found - ids.begin());
    throw InputError(fmt::format("an edge names task {}, which the trace does not have", id));
  };
  TaskGraph graph{std::vector<Task>(ids.size()), {}, {table.trace.variant}};
  for (std::size_t i = 0; TaskRecord & task : table.trace.tasks) {
    task.id = index_of(table.ids[i++]);
    graph.tasks[task.id] = task.task;
  }
  if (edges.empty()) return graph;
  with_context(edges.string(), [&] {
    const std::vector<CsvColumn> columns = {{{"producer", "from", "source", "src"}, true, 0, true},
                                            {{"consumer", "to", "target", "dst"}, true, 0, true}};
    read_integer_csv(read_text_file(edges, max_csv_bytes), columns, [&](auto row) {
      graph.edges.push_back({index_of(row[0]), index_of(row[1])});
    });
    graph.edges = edges_in_order(graph, ids);
  });
  return graph;
}

// From the tasks' own labels. Those that do not fit are left for the coverage rule to name.
std::vector<std::int64_t> infer_tile_offsets(const std::vector<TaskRecord>& tasks) {
  std::vector<std::int64_t> offsets = {0, 1};
  for (const TaskRecord& record : tasks) {
    const Task task = record.task;
    if (task.row < 0 || task.row >= std::ssize(tasks) || task.tile >= std::ssize(tasks)) continue;
    offsets.resize(std::max<std::size_t>(offsets.size(), task.row + 2));
    offsets[task.row + 1] = std::max<std::int64_t>(offsets[task.row + 1], task.tile + 1);
  }
  for (std::size_t row = 1; row < offsets.size(); ++row)
    offsets[row] = std::max(offsets[row], offsets[row - 1]);
  return offsets;
}

void read_csv(const Path& csv, const std::string& label, const Path& edges, bool in_layout,
              const OnTrace& on_trace) {
  TaskTable table = read_tasks(csv, in_layout);
  TaskTrace& trace = table.trace;
  std::vector<std::string> warnings;
  std::error_code ignored;
  const Path folder = csv.parent_path();
  const FlatMetadata metadata =
      exists(folder / "metadata.jsonl", ignored) ? read_flat_metadata(folder) : FlatMetadata{};
  const auto name = parse_flat_name(csv);
  if (name) {
    trace.twin = name->twin;
    trace.variant = name->variant;
    trace.fixture = static_cast<int>(parse_integer(name->fixture).value_or(0));
    trace.tasks_per_sm = metadata.tasks_per_sm(name->variant);
    trace.persistent = name->variant == "phased" || name->variant == "dag";
  }
  TaskGraph graph;
  if (!edges.empty() || !table.has_labels) {
    graph = number_tasks(table, edges);
    if (graph.edges.empty()) {
      warnings.push_back(fmt::format("dependencies are unchecked: {}", edges.empty()
                                                                           ? "no --edges was given"
                                                                           : "there are no edges"));
    }
  } else {
    const Path offsets_file = folder / "tile_offsets.i32";
    const bool stated = in_layout || exists(offsets_file, ignored);
    if (!stated)
      warnings.emplace_back(
          "no tile_offsets.i32 lies beside it, so its own labels gave the task graph");
    const auto offsets = stated ? read_flat_offsets(offsets_file) : infer_tile_offsets(trace.tasks);
    if (offsets.back() >
        std::max<std::int64_t>(max_tasks_per_record * std::ssize(trace.tasks), 1 << 20)) {
      throw InputError(fmt::format("{}: it gives {} tiles, but {} has only {} tasks",
                                   offsets_file.string(), offsets.back(), csv.filename().string(),
                                   trace.tasks.size()));
    }
    graph = softmax_task_graph(offsets);
    if (!name) {
      graph.dataflow_variants = {""};
      warnings.emplace_back("phases are unchecked: its name is not <twin>_<fixture>_trace.csv");
    }
  }
  table.ids = {};
  on_trace({label, graph, trace, metadata.device, warnings});
}

void read_run_traces(const RunFolder& folder, const OnTrace& on_trace) {
  for (const std::string& name : folder.read_record().planned_cases) {
    if (!folder.has_case(name) && !folder.is_finished()) continue;
    const Path path = folder.case_path(name);
    require_harmless_hdf5(path);
    const CaseTraces found = read_case_traces(path);
    if (found.traces.empty()) continue;
    with_context(path.string(), [&] { edges_in_order(found.graph); });
    const DeviceInfo device = read_case_record(path).device;
    for (const TaskTrace& trace : found.traces) {
      on_trace({fmt::format("cases/{}.h5:/traces/{}/{}", name, trace.twin, trace.fixture),
                found.graph,
                trace,
                device,
                {}});
    }
  }
}

}  // namespace

void read_flat_trace(const Path& csv, const std::string& label, const OnTrace& on_trace) {
  read_csv(csv, label, {}, true, on_trace);
}

void read_folder_traces(const Path& folder, const OnTrace& on_trace) {
  const FolderKind kind = classify_folder(folder);
  if (kind == FolderKind::run) return read_run_traces(RunFolder(folder), on_trace);
  for (const Path& case_folder :
       kind == FolderKind::flat_case ? std::vector{folder} : folder_entries(folder / "trace")) {
    for (const Path& file : folder_entries(case_folder)) {
      if (!file.string().ends_with("_trace.csv")) continue;
      read_flat_trace(file, file.lexically_relative(folder), on_trace);
    }
  }
}

void read_csv_trace(const Path& csv, const Path& edges, const OnTrace& on_trace) {
  read_csv(csv, csv.filename(), edges, false, on_trace);
}

}  // namespace kernelproof
