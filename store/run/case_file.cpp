#include "store/run/case_file.hpp"

#include "core/system/sha256.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"
#include "store/hdf5/hdf5.hpp"
#include "store/run/stored_text.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t least_compressed_rows = 256;  // A chunk's index takes 2 KiB.

// Each table is a group of columns. `column` gets a column's name and its member of a row.

void columns(auto&& column, Task& row) {
  column("stage", row.stage);
  column("row", row.row);
  column("tile", row.tile);
}

void columns(auto&& column, TaskEdge& row) {
  column("producer", row.producer);
  column("consumer", row.consumer);
}

void columns(auto&& column, TaskRecord& row) {
  column("id", row.id);
  columns(column, row.task);
  column("sm", row.sm);
  column("worker", row.worker);
  column("visits", row.visits);
  column("start_ns", row.start_ns);
  column("end_ns", row.end_ns);
}

void columns(auto&& column, GraphNode& row) {
  column("kind", row.kind);
  column("kernel", row.kernel);
}

void columns(auto&& column, GraphEdge& row) {
  column("producer", row.producer);
  column("consumer", row.consumer);
  column("programmatic", row.programmatic);
}

void columns(auto&& column, NodeTime& row) {
  column("call", row.call);
  column("node", row.node);
  column("start_ns", row.start_ns);
  column("end_ns", row.end_ns);
}

// One that is empty is not written.
void tables(auto&& table, auto& capture) {
  table("nodes", capture.nodes);
  table("edges", capture.edges);
  table("replays", capture.replays);
  table("stream_calls", capture.stream_calls);
}

template <class T>
using Stored = std::conditional_t<std::is_enum_v<T>, std::int32_t, T>;

template <class Row>
void write_table(hdf5::Writer& file, const std::string& group, const std::vector<Row>& rows) {
  Row current;
  const auto write_column = [&]<class T>(const char* name, const T& member) {
    std::vector<Stored<T>> values;
    values.reserve(rows.size());
    for (const Row& row : rows) {
      current = row;
      values.push_back(static_cast<Stored<T>>(member));
    }
    file.write(group + "/" + name, Tensor::of(values), rows.size() >= least_compressed_rows);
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
    const auto values = with_context(path, [&] { return column.values<Stored<T>>(); });
    if (std::exchange(first, false)) rows.resize(values.size());
    if (values.size() != rows.size()) {
      throw InputError(fmt::format("{} has {} values, not {}", path, values.size(), rows.size()));
    }
    for (std::size_t i = 0; i < rows.size(); ++i) {
      current = rows[i];
      member = static_cast<T>(values[i]);
      rows[i] = current;
    }
  };
  columns(read_column, current);
  return rows;
}

}  // namespace

void fields(auto&& field, TaskTrace& r) {
  field("twin", r.twin);
  field("variant", r.variant);
  field("fixture", r.fixture);
  field("tasks_per_sm", r.tasks_per_sm);
  field("persistent", r.persistent);
}

void write_case_file(const Path& path, const CaseRecord& record, const CaseTraces& traces) {
  hdf5::Writer file(path);
  Json tree = stored_form(encode(record));
  tree["samples_sha256"] = hash_samples(record);
  file.write_tree("/", tree);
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
  for (const CapturedGraph& capture : traces.captures) {
    const auto write = [&](const char* name, const auto& rows) {
      if (!rows.empty())
        write_table(file, fmt::format("/captures/{}/{}", capture.twin, name), rows);
    };
    tables(write, capture);
  }
  file.finish();
}

Json read_case_tree(const Path& path) {
  return hdf5::Reader(path).read_tree("/", [](const std::string& member) {
    return member != "/traces" && member != "/task_graph" && member != "/captures";
  });
}

CaseRecord read_case_record(const Path& path) {
  return with_context(path.string(), [&] { return decode<CaseRecord>(read_case_tree(path)); });
}

CaseRecord read_case_metric(const Path& path, const std::string& metric) {
  const auto wanted = [&](const std::string& member) {
    const std::vector<std::string> parts = split(member.substr(1), '/');
    if (parts[0] == "samples" || parts[0] == "baselines")
      return parts.size() < 3 || parts[2] == metric ||
             metric_named(parts[2]).clock == Metric::google;
    if (parts[0] == "proof")
      return member != "/proof/new_input_sha256" && member != "/proof/unseen";
    return parts[0] == "twins" || parts[0] == "device" || parts[0] == "problem" ||
           parts[0] == "functions" || parts[0] == "conditions" || parts[0] == "graphs";
  };
  return with_context(path.string(), [&] {
    Json tree = encode(CaseRecord{});
    const hdf5::Reader file(path);
    const Json found = file.read_tree("/", wanted);
    for (const auto& [key, value] : found.object()) tree[key] = value;
    return decode<CaseRecord>(tree);
  });
}

std::string hash_samples(const CaseRecord& record) {
  std::vector<double> values;
  for (const auto* list : {&record.samples, &record.baselines, &record.steps, &record.counters}) {
    for (const Samples& samples : *list) {
      values.insert(values.end(), samples.order.begin(), samples.order.end());
      for (const Series& series : samples.series)
        values.insert(values.end(), series.values.begin(), series.values.end());
    }
  }
  return sha256_of(std::as_bytes(std::span(values)));
}

CaseTraces read_case_traces(const Path& path) {
  return with_context(path.string(), [&] {
    const hdf5::Reader file(path);
    CaseTraces result;
    if (file.contains("/task_graph")) {
      const Json rest = file.read_tree("/task_graph", [](const std::string& member) {
        return member == "/task_graph/dataflow_variants";
      });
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
    if (!file.contains("/captures")) return result;
    for (const std::string& twin : file.members("/captures")) {
      const auto read = [&]<class Row>(const char* name, std::vector<Row>& rows) {
        const std::string group = fmt::format("/captures/{}/{}", twin, name);
        if (file.contains(group)) rows = read_table<Row>(file, group);
      };
      tables(read, result.captures.emplace_back(CapturedGraph{twin}));
    }
    return result;
  });
}

}  // namespace kernelproof
