#include "store/run/case_file.hpp"

#include <algorithm>

#include "core/system/subprocess.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"
#include "store/hdf5/hdf5.hpp"

namespace kernelproof {
namespace {

// Each table is a group of columns. `column` gets a column's name and its member of a row.

template <class Column>
void columns(Column&& column, Task& row) {
  column("stage", row.stage);
  column("row", row.row);
  column("tile", row.tile);
}

template <class Column>
void columns(Column&& column, TaskEdge& row) {
  column("producer", row.producer);
  column("consumer", row.consumer);
}

template <class Column>
void columns(Column&& column, TaskRecord& row) {
  column("id", row.id);
  columns(column, row.task);
  column("sm", row.sm);
  column("worker", row.worker);
  column("visits", row.visits);
  column("start_ns", row.start_ns);
  column("end_ns", row.end_ns);
}

template <class Row>
void write_table(hdf5::Writer& file, const std::string& group, const std::vector<Row>& rows) {
  Row current;
  const auto write_column = [&]<class T>(const char* name, const T& member) {
    std::vector<T> values;
    values.reserve(rows.size());
    for (const Row& row : rows) {
      current = row;
      values.push_back(member);
    }
    file.write(group + "/" + name, Tensor::of(values), true);
  };
  columns(write_column, current);
}

template <class Row>
std::vector<Row> read_table(const hdf5::Reader& file, const std::string& group) {
  std::vector<Row> rows;
  bool first = true;
  Row current;
  const auto read_column = [&]<class T>(const char* name, T& member) {
    const std::string path = group + "/" + name;
    const Tensor column = file.read(path);
    const auto values = with_context(path, [&] { return column.values<T>(); });
    if (std::exchange(first, false)) rows.resize(values.size());
    if (values.size() != rows.size()) {
      throw InputError(fmt::format("{} has {} values, not {}", path, values.size(), rows.size()));
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      current = rows[i];
      member = values[i];
      rows[i] = current;
    }
  };
  columns(read_column, current);
  return rows;
}

}  // namespace

template <class Field>
void fields(Field&& field, TaskTrace& r) {
  field("twin", r.twin);
  field("variant", r.variant);
  field("fixture", r.fixture);
  field("tasks_per_sm", r.tasks_per_sm);
  field("persistent", r.persistent);
}

void write_case_file(const Path& path, const CaseRecord& record, const CaseTraces& traces) {
  hdf5::Writer file(path);
  file.write_tree("/", encode(record));
  file.write_tree("/traces", Json::Object{});
  if (!traces.graph.tasks.empty()) {
    file.write_tree("/task_graph",
                    Json::Object{{"dataflow_variants", to_json(traces.graph.dataflow_variants)}});
    write_table(file, "/task_graph", traces.graph.tasks);
    write_table(file, "/task_graph", traces.graph.edges);
  }
  for (const TaskTrace& trace : traces.traces) {
    const std::string group = fmt::format("/traces/{}/{}", trace.twin, trace.fixture);
    file.write_tree(group, to_json(trace));
    write_table(file, group, trace.tasks);
  }
  file.finish();
}

CaseRecord read_case_record(const Path& path) {
  return with_context(path.string(), [&] {
    return decode<CaseRecord>(hdf5::Reader(path).read_tree("/", {"traces", "task_graph"}));
  });
}

CaseTraces read_case_traces(const Path& path) {
  return with_context(path.string(), [&] {
    const hdf5::Reader file(path);
    CaseTraces result;
    if (file.contains("/task_graph")) {
      const Json rest =
          file.read_tree("/task_graph", {"stage", "row", "tile", "producer", "consumer"});
      result.graph = {read_table<Task>(file, "/task_graph"),
                      read_table<TaskEdge>(file, "/task_graph"),
                      from_json<std::vector<std::string>>(rest.at("dataflow_variants"))};
    }
    for (const std::string& twin : file.members("/traces")) {
      for (const std::string& fixture : file.members("/traces/" + twin)) {
        const std::string group = fmt::format("/traces/{}/{}", twin, fixture);
        result.traces.push_back(
            with_context(group, [&] { return from_json<TaskTrace>(file.attributes(group)); }));
        result.traces.back().tasks = read_table<TaskRecord>(file, group);
      }
    }
    return result;
  });
}

void require_harmless_hdf5(const Path& path) {
  const auto read_all = [&] {
    if (path.parent_path().filename() == "tensors") {
      const hdf5::Reader file(path);
      for (const std::string& name : file.numeric_datasets()) file.info(name);
    } else {
      read_case_record(path);
      read_case_traces(path);
    }
  };
  std::error_code ignored;
  const auto megabytes =
      static_cast<int>(std::min<std::uintmax_t>(file_size(path, ignored) >> 20, 600));
  if (survives(read_all, 3 + megabytes)) return;
  throw InputError(path.string() + ": unreadable HDF5: it crashes or hangs the library");
}

}  // namespace kernelproof
