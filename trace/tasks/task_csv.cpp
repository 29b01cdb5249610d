// Tasks and their edges as CSV files.
#include <algorithm>

#include "core/context.hpp"
#include "core/text/csv.hpp"
#include "core/text/text.hpp"
#include "trace/tasks/task_order.hpp"
#include "trace/tasks/task_sources.hpp"

namespace kernelproof {
namespace {

constexpr std::int64_t max_csv_bytes = std::int64_t{2} << 30;

}  // namespace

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
    table.trace.from_csv = true;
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

}  // namespace kernelproof
