// Tasks and their edges as CSV files. Errors are InputError, and name the file.
#pragma once

#include <cstdint>
#include <vector>

#include "core/system/files.hpp"
#include "store/run/records.hpp"

namespace kernelproof {

struct TaskTable {
  TaskTrace trace;
  std::vector<std::int64_t> ids;  ///< Of each record, in full.
  bool has_labels = false;        ///< The columns stage, row and tile.
};

TaskTable read_tasks(const Path& path, bool needs_labels);
/// Gives the tasks the ids 0, 1 and so on, and keeps their own for messages. `edges` may be empty.
TaskGraph number_tasks(TaskTable& table, const Path& edges);

}  // namespace kernelproof
