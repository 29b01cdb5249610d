#include "analysis/graphs/graphs.hpp"
#include "core/text/fields.hpp"
#include "core/text/short_names.hpp"
#include "trace/graphs/replay_rules.hpp"

namespace kernelproof {
namespace {

Json call_json(const std::optional<CallFigures>& call) {
  if (!call) return {};
  return Json::Object{{"span_us", call->span_us},
                      {"critical_path_us", call->critical_path_us},
                      {"critical_path", to_json(call->critical_path)},
                      {"side_by_side_us", call->side_by_side_us},
                      {"most_at_once", call->most_at_once},
                      {"gaps", call->gaps},
                      {"gaps_us", call->gaps_us},
                      {"longest_gap_us", call->longest_gap_us},
                      {"node_us", to_json(call->node_us)},
                      {"unmatched_records", call->tasks.unmatched}};
}

}  // namespace

GraphResult::GraphResult(const CaseRecord& of_case, CapturedGraph capture)
    : variant(of_case.full_name(find_named(of_case.twins, capture.twin)->variant)),
      device(of_case.device),
      record(of_case.graphs.at(capture.twin)),
      shape(std::move(capture)),
      check(check_replays(record, shape)),
      replay(typical_call(shape, std::exchange(shape.replays, {}))),
      on_stream(typical_call(shape, std::exchange(shape.stream_calls, {}))) {}

std::vector<std::string> GraphResult::node_names(std::size_t width) const {
  std::vector<std::string> of_kernels;
  of_kernels.reserve(record.kernels.size());
  for (const KernelLaunch& kernel : record.kernels) of_kernels.push_back(kernel.name);
  of_kernels = short_names(of_kernels, width);
  std::vector<std::string> all;
  all.reserve(shape.nodes.size());
  for (const GraphNode& node : shape.nodes)
    all.push_back(node.kernel >= 0 ? of_kernels[node.kernel] : node_name(record, node));
  return all;
}

std::vector<std::string> GraphResult::names(const CallFigures& of_call, std::size_t width) const {
  std::vector<std::string> all = node_names(width);
  const std::size_t tasks = of_call.tasks.graph.tasks.size();
  all.resize(tasks - of_call.tasks.unmatched);
  all.resize(tasks, "work of no node");
  return all;
}

Json graph_json(const GraphResult& graph) {
  Json::Array kernels;
  for (const KernelLaunch& kernel : graph.record.kernels) {
    const auto three = [](const auto& sizes) { return Json::Array(sizes.begin(), sizes.end()); };
    kernels.emplace_back(Json::Object{{"name", kernel.name},
                                      {"grid", three(kernel.grid)},
                                      {"block", three(kernel.block)},
                                      {"registers", kernel.registers},
                                      {"shared_bytes", kernel.shared_bytes},
                                      {"local_bytes", kernel.local_bytes},
                                      {"nodes", kernel.nodes}});
  }
  Json::Array nodes;
  for (const GraphNode& node : graph.shape.nodes) {
    nodes.emplace_back(Json::Object{{"kind", node_name({}, {node.kind})},
                                    {"kernel", node.kernel >= 0 ? Json(node.kernel) : Json()}});
  }
  Json::Array edges;
  for (const GraphEdge& edge : graph.shape.edges) {
    edges.emplace_back(Json::Object{{"producer", edge.producer},
                                    {"consumer", edge.consumer},
                                    {"programmatic", edge.programmatic != 0}});
  }
  return Json::Object{{"twin", graph.label()},
                      {"simulated", graph.device.simulated},
                      {"nodes", std::move(nodes)},
                      {"edges", std::move(edges)},
                      {"kernels", std::move(kernels)},
                      {"replays", graph.record.replays},
                      {"violations", violations_json(graph.check.violations)},
                      {"warnings", to_json(graph.check.warnings)},
                      {"graph", call_json(graph.replay)},
                      {"stream", call_json(graph.on_stream)}};
}

}  // namespace kernelproof
