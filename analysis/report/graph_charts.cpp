// A case's recorded graphs, each beside its stream.
#include "analysis/graphs/graphs.hpp"
#include "analysis/report/charts.hpp"
#include "analysis/summary/figures.hpp"

namespace kernelproof::html {
namespace {

Html call_timelines(const GraphResult& graph) {
  const double longest_us =
      std::max(graph.replay->span_us, graph.on_stream ? graph.on_stream->span_us : 0);
  Html figures;
  for (const Mode mode : {Mode::stream, Mode::graph}) {
    const std::optional<CallFigures>& call = graph.call(mode);
    if (!call) continue;
    TaskTrace trace = call->tasks.trace;
    for (TaskRecord& task : trace.tasks) task.sm = task.worker;
    figures += figure_with(fmt::format("{}: {} µs, with {} µs of gaps", graph.label(mode),
                                       figure(call->span_us), figure(call->gaps_us)),
                           timeline(trace, 1e3 * longest_us));
  }
  return element("div class=grid", figures);
}

}  // namespace

Html graph_charts(const CaseRecord& record, const std::vector<CapturedGraph>& captures) {
  std::vector<GraphResult> graphs;
  for (const CapturedGraph& capture : captures) {
    if (!capture.replays.empty()) graphs.emplace_back(record, capture);
  }
  if (graphs.empty()) return {};
  Document kernels;
  Html timelines;
  for (const GraphResult& graph : graphs) {
    kernels.paragraph(graph.label(), Style::bold).add(kernels_view(graph));
    if (graph.shape.nodes.size() > 1) timelines += call_timelines(graph);
  }
  const Html legend = key("critical path", node_stage::critical, false) +
                      key("other nodes", node_stage::matched, false) +
                      key("work of no node", node_stage::unmatched, false);
  return as_html(graphs_view(graphs).fold("Kernels", kernels)) +
         (timelines.markup().empty()
              ? Html()
              : figure_with("One call under CUPTI, with a row for each node that ran at once",
                            legend) +
                    timelines);
}

}  // namespace kernelproof::html
