// The flat layout's traces, whose task graph is tiled softmax's. Errors are InputError.
#pragma once

#include "trace/tasks/task_sources.hpp"

namespace kernelproof {

/// Of a bundle or a case folder.
void read_flat_traces(const Path& folder, const OnTrace& on_trace);
/// One `<twin>_<fixture>_trace.csv` of it.
void read_flat_trace(const Path& csv, const std::string& label, const OnTrace& on_trace);

// For a CSV on its own, which may have come from the layout.

/// Takes the twin and its limits from the file's name, and the device from any metadata beside it.
DeviceInfo identify_flat_trace(const Path& csv, TaskTrace& trace);
/// From tile_offsets.i32 if that lies beside it, and else from the tasks' own labels.
TaskGraph flat_task_graph(const Path& csv, const TaskTrace& trace,
                          std::vector<std::string>& warnings);
/// The file's name without the layout's ending.
std::string flat_trace_label(const Path& csv);

}  // namespace kernelproof
