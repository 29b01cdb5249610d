// A captured graph, and what a profiler saw of its nodes.
#pragma once

#include <array>
#include <cmath>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace kernelproof {

/// A kernel with one shape of launch. A size is 0 where the backend does not tell.
struct KernelLaunch {
  std::string name;
  std::array<std::int64_t, 3> grid{};
  std::array<std::int64_t, 3> block{};
  std::int64_t registers = 0;     ///< Of a thread, like its local memory.
  std::int64_t shared_bytes = 0;  ///< Of a block: static and dynamic.
  std::int64_t local_bytes = 0;
  std::int64_t nodes = 0;  ///< How many launch it so.

  auto operator<=>(const KernelLaunch&) const = default;
};

/// What a case's record says of a graph.
struct GraphRecord {
  int nodes = 0;
  int kernel_nodes = 0;
  double capture_us = 0;
  double instantiate_us = 0;
  double first_replay_us = 0;
  std::optional<std::int64_t> edges;  ///< Absent if the run has no CapturedGraph for it.
  std::vector<KernelLaunch> kernels;  ///< Only CUDA names them.
  int replays = 0;                    ///< Those whose records are kept.
  double critical_path_us = NAN;      ///< Of the typical one.
};

/// Stored by number, so a new kind goes last.
enum class NodeKind : std::int32_t { other, kernel, copy, fill, host, graph, empty, event, memory };
inline constexpr std::array node_kind_names = {"other", "kernel", "copy",  "fill",  "host",
                                               "graph", "empty",  "event", "memory"};
/// Whether a profiler has a record of it.
constexpr bool is_device_work(NodeKind kind) {
  return kind == NodeKind::kernel || kind == NodeKind::copy || kind == NodeKind::fill;
}

struct GraphNode {
  NodeKind kind = NodeKind::other;
  std::int32_t kernel = -1;  ///< Its place among the record's `kernels`, if it has one.
};

/// Its kernel's name, or else its kind.
inline std::string node_name(const GraphRecord& record, const GraphNode& node) {
  if (node.kernel >= 0) return record.kernels.at(node.kernel).name;
  const auto kind = static_cast<std::size_t>(node.kind);
  return node_kind_names[kind < node_kind_names.size() ? kind : 0];
}

struct GraphEdge {
  std::int32_t producer = 0;
  std::int32_t consumer = 0;
  std::int32_t programmatic = 0;  ///< If 1, the consumer may start once the producer has.
};

/// A profiler's record of some work.
struct NodeTime {
  std::int32_t call = 0;   ///< Counted from 0. The records of a call lie together.
  std::int32_t node = -1;  ///< -1 if it could not be matched to one.
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
};

struct CapturedGraph {
  std::string twin;
  std::vector<GraphNode> nodes;
  std::vector<GraphEdge> edges;
  std::vector<NodeTime> replays;
  std::vector<NodeTime> stream_calls;  ///< Of the same variant's stream twin.
};

}  // namespace kernelproof
