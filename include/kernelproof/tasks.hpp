// Task graphs, and the records by which a traced kernel proves its schedule.
#pragma once

#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace kernelproof {

/// What a task is. `row` and `tile` are labels; -1 means none.
struct Task {
  std::int32_t stage = 0;
  std::int32_t row = -1;
  std::int32_t tile = -1;

  bool operator==(const Task&) const = default;
};

/// The consumer may start only when the producer has ended.
struct TaskEdge {
  std::int32_t producer = 0;
  std::int32_t consumer = 0;

  bool operator==(const TaskEdge&) const = default;
};

struct TaskGraph {
  std::vector<Task> tasks;  ///< A task's id is its index.
  std::vector<TaskEdge> edges;
  /// Variants that may start a stage before the previous one has ended. All others may not.
  std::vector<std::string> dataflow_variants;

  bool operator==(const TaskGraph&) const = default;
};

/// One executed task. A traced kernel gets a zeroed array of these, indexed by task id.
struct TaskRecord {
  std::int32_t id = 0;
  Task task{0, 0, 0};
  std::int32_t sm = 0;  ///< The core, on a CPU; -1 where the device cannot tell.
  std::int32_t worker = 0;
  std::int32_t visits = 0;  ///< Raised atomically each time that the task runs.
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
};

/// Writes records for `kernelproof trace --edges`, for a program that does not use the library.
inline void write_task_csv(std::FILE* file, const TaskRecord* records, std::size_t count) {
  std::fputs("id,sm,worker,visits,start_ns,end_ns\n", file);
  for (std::size_t id = 0; id < count; ++id) {
    const TaskRecord& task = records[id];
    std::fprintf(file, "%zu,%d,%d,%d,%lld,%lld\n", id, task.sm, task.worker, task.visits,
                 static_cast<long long>(task.start_ns), static_cast<long long>(task.end_ns));
  }
}

}  // namespace kernelproof
