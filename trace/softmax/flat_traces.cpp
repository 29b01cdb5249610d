#include "trace/softmax/flat_traces.hpp"

#include <algorithm>

#include "core/text/text.hpp"
#include "reference/softmax/problems.hpp"
#include "store/flat/flat_layout.hpp"

namespace kernelproof {
namespace {

constexpr std::string_view trace_ending = "_trace.csv";
// A graph far larger than its trace is damage, which must not cost memory.
constexpr std::int64_t max_tasks_per_record = 64;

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

Path offsets_beside(const Path& csv) { return csv.parent_path() / "tile_offsets.i32"; }

TaskGraph graph_from(const std::vector<std::int64_t>& offsets, const Path& csv,
                     const TaskTrace& trace, std::vector<std::string>& warnings) {
  if (offsets.back() >
      std::max<std::int64_t>(max_tasks_per_record * std::ssize(trace.tasks), 1 << 20)) {
    throw InputError(fmt::format("{}: it gives {} tiles, but {} has only {} tasks",
                                 offsets_beside(csv).string(), offsets.back(),
                                 csv.filename().string(), trace.tasks.size()));
  }
  TaskGraph graph = softmax_task_graph(offsets);
  if (trace.twin.empty()) {
    graph.dataflow_variants = {""};
    warnings.emplace_back("phases are unchecked: its name is not <twin>_<fixture>_trace.csv");
  }
  return graph;
}

}  // namespace

DeviceInfo identify_flat_trace(const Path& csv, TaskTrace& trace) {
  const Path folder = csv.parent_path();
  const FlatMetadata metadata =
      is_there(folder / "metadata.jsonl") ? read_flat_metadata(folder) : FlatMetadata{};
  if (const auto name = parse_flat_name(csv)) {
    trace.twin = name->twin;
    trace.variant = name->variant;
    trace.fixture = static_cast<int>(parse_integer(name->fixture).value_or(0));
    trace.tasks_per_sm = metadata.tasks_per_sm(name->variant);
    trace.persistent = name->variant == "phased" || name->variant == "dag";
  }
  return metadata.device;
}

TaskGraph flat_task_graph(const Path& csv, const TaskTrace& trace,
                          std::vector<std::string>& warnings) {
  if (is_there(offsets_beside(csv)))
    return graph_from(read_flat_offsets(offsets_beside(csv)), csv, trace, warnings);
  warnings.emplace_back(
      "no tile_offsets.i32 lies beside it, so its own labels gave the task graph");
  return graph_from(infer_tile_offsets(trace.tasks), csv, trace, warnings);
}

std::string flat_trace_label(const Path& csv) {
  const std::string name = csv;
  return name.substr(0, name.size() - (name.ends_with(trace_ending) ? trace_ending.size() : 0));
}

void read_flat_trace(const Path& csv, const std::string& label, const OnTrace& on_trace) {
  TaskTrace trace = read_tasks(csv, true).trace;
  const DeviceInfo device = identify_flat_trace(csv, trace);
  std::vector<std::string> warnings;
  const TaskGraph graph = graph_from(read_flat_offsets(offsets_beside(csv)), csv, trace, warnings);
  on_trace({label, graph, trace, device, warnings,
            flat_trace_label(Path(label).parent_path().filename() / csv.filename())});
}

void read_flat_traces(const Path& folder, const OnTrace& on_trace) {
  const bool is_case = classify_folder(folder) == FolderKind::flat_case;
  for (const Path& case_folder : is_case ? std::vector{folder} : folder_entries(folder / "trace")) {
    for (const Path& file : folder_entries(case_folder)) {
      if (file.string().ends_with(trace_ending))
        read_flat_trace(file, file.lexically_relative(folder), on_trace);
    }
  }
}

}  // namespace kernelproof
