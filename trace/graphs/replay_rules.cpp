#include "trace/graphs/replay_rules.hpp"

#include <algorithm>

#include "core/context.hpp"
#include "core/text/short_names.hpp"
#include "core/text/text.hpp"
#include "trace/tasks/task_order.hpp"

namespace kernelproof {
namespace {

// A real profile of an A100 has a copy begin 2 µs before the end of the kernel that it waited for.
constexpr std::int64_t transfer_slack_ns = 5000;

void require_count(const char* noun, std::int64_t stored, std::int64_t counted) {
  if (stored == counted) return;
  throw InputError(
      fmt::format("it has {}, but its record says {}", count_of(stored, noun), counted));
}

void require_graph(const GraphRecord& record, const CapturedGraph& shape) {
  require_count("node", std::ssize(shape.nodes), record.nodes);
  require_count("edge", std::ssize(shape.edges), record.edges.value_or(0));
  require_count("kernel", std::ranges::count(shape.nodes, NodeKind::kernel, &GraphNode::kind),
                record.kernel_nodes);
  require_count("replay", std::ssize(calls_of(shape.replays)), record.replays);
  std::vector<std::int64_t> uses(record.kernels.size());
  for (const GraphNode& node : shape.nodes) {
    if (node.kernel < -1 || node.kernel >= std::ssize(uses))
      throw InputError(fmt::format("a node names kernel {}, of {}", node.kernel, uses.size()));
    if (node.kernel >= 0) ++uses[node.kernel];
  }
  if (!std::ranges::equal(uses, record.kernels, {}, {}, &KernelLaunch::nodes))
    throw InputError("its nodes do not launch the kernels that its record lists");
  for (const auto* times : {&shape.replays, &shape.stream_calls}) {
    for (const NodeTime& time : *times) {
      if (time.node < -1 || time.node >= record.nodes)
        throw InputError(fmt::format("a record names node {}, of {}", time.node, record.nodes));
      if (time.start_ns < 0 || time.end_ns < time.start_ns)
        throw InputError("a record has a negative time");
    }
  }
  TaskGraph graph{std::vector<Task>(shape.nodes.size())};
  for (const GraphEdge& edge : shape.edges) graph.edges.push_back({edge.producer, edge.consumer});
  edges_in_order(graph);
}

}  // namespace

void require_graphs(const CaseRecord& record, const std::vector<CapturedGraph>& captures) {
  for (const CapturedGraph& shape : captures) {
    with_context("the graph of " + shape.twin, [&] {
      if (!record.graphs.contains(shape.twin) || find_named(record.twins, shape.twin) == nullptr)
        throw InputError("the case does not list it");
      require_graph(record.graphs.at(shape.twin), shape);
    });
  }
  for (const auto& [twin, graph] : record.graphs) {
    if (graph.edges && std::ranges::count(captures, twin, &CapturedGraph::twin) == 0)
      throw InputError(fmt::format("the graph of {} is missing", twin));
  }
}

TraceCheck check_replay(const GraphRecord& record, const CapturedGraph& shape, CallTimes times) {
  const CallTasks call(shape, times);
  // A node without a record has the time of one before it, which may be a copy's.
  const bool has_transfers = std::ranges::any_of(shape.nodes, [](const GraphNode& node) {
    return node.kind == NodeKind::copy || node.kind == NodeKind::fill;
  });
  std::vector<LooseEdge> edges;
  edges.reserve(shape.edges.size());
  for (const auto [producer, consumer, programmatic] : shape.edges) {
    const bool are_kernels = shape.nodes[producer].kind == NodeKind::kernel &&
                             shape.nodes[consumer].kind == NodeKind::kernel;
    edges.push_back({{producer, consumer},
                     programmatic != 0,
                     has_transfers && !are_kernels ? transfer_slack_ns : 0});
  }
  TraceCheck check = check_task_order(call.graph, call.trace, edges, [&](std::int32_t id) {
    return id < std::ssize(shape.nodes)
               ? fmt::format("node {}, {}", id,
                             short_names({node_name(record, shape.nodes[id])}, 60)[0])
               : "a record of no node";
  });
  if (call.unmatched > 0) {
    check.warnings.push_back(
        count_of(call.unmatched, "record") +
        " could not be matched to a node, so the order of that work is unchecked");
  }
  if (call.unrecorded > 0) {
    check.warnings.push_back(count_of(call.unrecorded, "node") +
                             " had no record, so the order of that work is unchecked");
  }
  return check;
}

TraceCheck check_replays(const GraphRecord& record, const CapturedGraph& shape) {
  TraceCheck all;
  for (const CallTimes times : calls_of(shape.replays)) {
    TraceCheck one = check_replay(record, shape, times);
    for (Violation& violation : one.violations) {
      const auto known = std::ranges::find(all.violations, violation.rule, &Violation::rule);
      violation.examples[0].insert(0, fmt::format("in replay {}, ", times[0].call));
      known != all.violations.end() ? void(known->count += violation.count)
                                    : all.violations.push_back(violation);
    }
    for (const std::string& warning : one.warnings) {
      if (std::ranges::count(all.warnings, warning) == 0) all.warnings.push_back(warning);
    }
  }
  return all;
}

}  // namespace kernelproof
