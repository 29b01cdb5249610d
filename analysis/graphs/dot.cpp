// Graphs for Graphviz: a cluster for each, with its critical path in bold.
#include "analysis/graphs/graphs.hpp"
#include "analysis/summary/figures.hpp"

namespace kernelproof {
namespace {

// Graphviz also reads `&` in a label as the start of an entity.
std::string dot_label(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) {
    if (!text.empty()) text += "\\n";
    for (const char c : printable(line))
      text += c == '&' ? "&amp;" : c == '"' || c == '\\' ? std::string{'\\', c} : std::string{c};
  }
  return "label=\"" + text + '"';
}

std::string dot_cluster(const GraphResult& graph, std::size_t number) {
  constexpr const char* bold = ", color=\"#e07b14\", penwidth=2.5";
  std::vector<std::string> title = {graph.label() + (graph.device.simulated ? " (simulated)" : "")};
  std::vector<std::int64_t> place_on_path(graph.shape.nodes.size(), -2);
  if (const auto& replay = graph.replay) {
    title.push_back(fmt::format("span {} µs, critical path {} µs", figure(replay->span_us),
                                figure(replay->critical_path_us)));
    for (std::int64_t place = 0; const std::int64_t node : replay->critical_path)
      place_on_path[node] = place++;
  }
  std::string text = fmt::format("  subgraph cluster_{} {{\n    {};\n", number, dot_label(title));
  const std::vector<std::string> names = graph.node_names(48);
  for (std::size_t node = 0; node < names.size(); ++node) {
    std::vector<std::string> lines = {names[node]};
    if (const std::int32_t kernel = graph.shape.nodes[node].kernel; kernel >= 0)
      lines.push_back(launch_text(graph.record.kernels[kernel]));
    if (graph.replay && !std::isnan(graph.replay->node_us[node]))
      lines.push_back(figure(graph.replay->node_us[node]) + " µs");
    text += fmt::format("    n{}_{} [{}{}];\n", number, node, dot_label(lines),
                        place_on_path[node] >= 0 ? bold : "");
  }
  for (const GraphEdge& edge : graph.shape.edges) {
    text +=
        fmt::format("    n{0}_{1} -> n{0}_{2} [style={3}{4}];\n", number, edge.producer,
                    edge.consumer, edge.programmatic != 0 ? "dashed" : "solid",
                    place_on_path[edge.producer] + 1 == place_on_path[edge.consumer] ? bold : "");
  }
  return text + "  }\n";
}

}  // namespace

std::string graphs_dot(const std::vector<GraphResult>& graphs) {
  std::string text = "digraph captures {\n  node [shape=box];\n";
  for (std::size_t i = 0; i < graphs.size(); ++i) text += dot_cluster(graphs[i], i);
  return text + "}\n";
}

}  // namespace kernelproof
