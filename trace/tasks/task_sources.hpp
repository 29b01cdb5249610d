// Reads task traces from wherever they lie. Errors are InputError, and name the file.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "core/system/files.hpp"
#include "store/run/records.hpp"

namespace kernelproof {

/// A trace with all that it is checked against. It is valid during the call that it is given to.
struct FoundTrace {
  std::string file;  ///< Relative to the folder that was named; in a run, with the HDF5 group.
  const TaskGraph& graph;
  const TaskTrace& trace;
  const DeviceInfo& device;
  std::vector<std::string> warnings;
  std::string label;  ///< Shorter than `file`: "<case>/<twin>/<fixture>" in a run.
  /// By id, if the tasks are a graph's nodes. A worker is then only a row to draw in.
  std::vector<std::string> names;
};
using OnTrace = std::function<void(const FoundTrace&)>;
using OnGraph = std::function<void(const CaseRecord&, const CapturedGraph&)>;

/// Of a run, a review bundle, a flat bundle or a flat case folder, one at a time.
void read_folder_traces(
    const Path& folder, const OnTrace& on_trace, const OnGraph& on_graph = [](auto&, auto&) {});

/// With `edges`, any task graph's trace. Without, softmax's if the CSV has its columns, and then
/// tile_offsets.i32 and metadata.jsonl are used where they lie beside it.
void read_csv_trace(const Path& csv, const Path& edges, const OnTrace& on_trace);

/// The tasks of a CSV file.
struct TaskTable {
  TaskTrace trace;
  std::vector<std::int64_t> ids;  ///< Of each record, in full.
  bool has_labels = false;        ///< The columns stage, row and tile.
};

TaskTable read_tasks(const Path& path, bool needs_labels);
/// Gives the tasks the ids 0, 1 and so on, and keeps their own for messages. `edges` may be empty.
TaskGraph number_tasks(TaskTable& table, const Path& edges);

}  // namespace kernelproof
