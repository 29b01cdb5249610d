// What a stored graph did, for `trace` and the report.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "analysis/document/document.hpp"
#include "trace/graphs/call_figures.hpp"
#include "trace/tasks/task_rules.hpp"

namespace kernelproof {

struct GraphResult {
  GraphResult(const CaseRecord& of_case, CapturedGraph capture);

  /// "<case>/<twin>".
  std::string label(Mode mode = Mode::graph) const { return twin_name(variant, mode); }
  const std::optional<CallFigures>& call(Mode mode) const {
    return mode == Mode::graph ? replay : on_stream;
  }
  /// Of each task of a call, cut to that many bytes but still distinct.
  std::vector<std::string> names(const CallFigures& of_call, std::size_t width) const;
  /// The same for the nodes.
  std::vector<std::string> node_names(std::size_t width) const;

  std::string variant;  ///< With its case.
  DeviceInfo device;
  GraphRecord record;
  CapturedGraph shape;  ///< Without its times.
  TraceCheck check;
  std::optional<CallFigures> replay;  ///< The typical calls, if any was recorded.
  std::optional<CallFigures> on_stream;
};

/// "<<<8x4, 128>>>".
std::string launch_text(const KernelLaunch& kernel);
/// A row for each graph, beneath one for its stream twin.
Document graphs_view(const std::vector<GraphResult>& graphs);
/// A row for each kernel, the costliest first.
Document kernels_view(const GraphResult& graph);
Json graph_json(const GraphResult& graph);
/// In Graphviz's language.
std::string graphs_dot(const std::vector<GraphResult>& graphs);

}  // namespace kernelproof
