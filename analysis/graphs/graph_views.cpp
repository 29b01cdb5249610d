#include <algorithm>

#include "analysis/graphs/graphs.hpp"
#include "analysis/summary/figures.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t most_kernel_rows = 20;

struct CallRow {
  const GraphResult* graph;
  Mode mode;

  const CallFigures& call() const { return *graph->call(mode); }
  template <class Count>
  Cell of_graph(Count count) const {
    return mode == Mode::graph ? std::to_string(count) : "";
  }
};

Cell order_cell(const CallRow& row) {
  if (row.mode == Mode::stream) return "";
  const TraceCheck& check = row.graph->check;
  if (!row.graph->replay) return Cell("not recorded", Style::warning).ending_row();
  if (!check.violations.empty()) return {"FAIL", Style::bad};
  if (check.warnings.empty()) return {"pass", Style::good};
  const bool has_nodes = std::ssize(row.call().tasks.graph.tasks) > row.call().tasks.unmatched;
  return {has_nodes ? "in part" : "unchecked", Style::warning};
}

// "128" or "8x4".
std::string extent_text(const std::array<std::int64_t, 3>& sizes) {
  const std::ptrdiff_t shown = sizes[2] > 1 ? 3 : sizes[1] > 1 ? 2 : 1;
  return fmt::format("{}", fmt::join(sizes.begin(), sizes.begin() + shown, "x"));
}

}  // namespace

std::string launch_text(const KernelLaunch& kernel) {
  return fmt::format("<<<{}, {}>>>", extent_text(kernel.grid), extent_text(kernel.block));
}

Document graphs_view(const std::vector<GraphResult>& graphs) {
  std::vector<CallRow> rows;
  for (const GraphResult& graph : graphs) {
    if (graph.on_stream) rows.push_back({&graph, Mode::stream});
    rows.push_back({&graph, Mode::graph});
  }
  const auto time = [](double CallFigures::*time_us) {
    return [time_us](const CallRow& row) { return figure(row.call().*time_us); };
  };
  Document text;
  text.table(table_of(
      rows, {{"twin", [](auto& row) { return row.graph->label(row.mode); }, Align::left},
             {"nodes", [](auto& row) { return row.of_graph(row.graph->shape.nodes.size()); }},
             {"edges", [](auto& row) { return row.of_graph(row.graph->shape.edges.size()); }},
             {"order", order_cell, Align::left},
             {"span", time(&CallFigures::span_us)},
             {"path", time(&CallFigures::critical_path_us)},
             {"side by side", time(&CallFigures::side_by_side_us)},
             {"gaps", time(&CallFigures::gaps_us)},
             {"longest gap", time(&CallFigures::longest_gap_us)}}));
  if (std::ranges::none_of(graphs, [](auto& graph) { return graph.replay.has_value(); }))
    return text.remark("Only CUPTI records the nodes of a replay.");
  return text.remark(
      "Times are in microseconds, of the call with the median span. path: the critical path; side "
      "by side: while two or more nodes ran; gaps: while none ran. CUPTI slows each launch, which "
      "widens a stream's gaps.");
}

Document kernels_view(const GraphResult& graph) {
  struct Row {
    const KernelLaunch* kernel;
    std::string name;
    double total_us = 0;
    double on_path_us = 0;
  };
  std::vector<Row> rows;
  rows.reserve(graph.record.kernels.size());
  for (const KernelLaunch& kernel : graph.record.kernels) rows.push_back({&kernel});
  const std::vector<std::string> names = graph.node_names(30);
  std::vector<bool> is_critical(names.size());
  if (graph.replay) {
    for (const std::int64_t node : graph.replay->critical_path) is_critical[node] = true;
  }
  for (std::size_t node = 0; node < names.size(); ++node) {
    if (graph.shape.nodes[node].kernel < 0) continue;
    Row& row = rows[graph.shape.nodes[node].kernel];
    const double time_us = graph.replay ? graph.replay->node_us[node] : NAN;
    row.name = names[node];
    row.total_us += time_us;
    row.on_path_us += is_critical[node] ? time_us : 0;
  }
  std::ranges::stable_sort(rows, {}, [](const Row& row) { return -std::fmax(row.total_us, 0); });
  const std::size_t hidden = rows.size() - std::min(rows.size(), most_kernel_rows);
  rows.resize(rows.size() - hidden);
  const auto count = [](std::int64_t KernelLaunch::*member) {
    return [member](const Row& row) { return std::to_string(row.kernel->*member); };
  };
  const bool has_path = graph.replay && !graph.replay->critical_path.empty();
  return Document()
      .table(table_of(
          rows,
          {{"kernel", &Row::name, Align::left},
           {"launch", [](auto& row) { return launch_text(*row.kernel); }, Align::left},
           {"nodes", count(&KernelLaunch::nodes)},
           {"registers", count(&KernelLaunch::registers)},
           {"shared B", count(&KernelLaunch::shared_bytes)},
           {"local B", count(&KernelLaunch::local_bytes)},
           {"time", [](auto& row) { return figure(row.total_us); }},
           {"on path", [](auto& row) { return figure(row.on_path_us); }, Align::right, has_path}}))
      .remark(hidden > 0 ? fmt::format("`trace --json` has the other {}.", hidden) : "");
}

}  // namespace kernelproof
