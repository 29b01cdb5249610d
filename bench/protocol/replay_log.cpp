#include "bench/protocol/replay_log.hpp"

#include "core/text/text.hpp"
#include "trace/graphs/call_figures.hpp"
#include "trace/graphs/replay_rules.hpp"

namespace kernelproof {
namespace {

constexpr int most_kept_calls = 21;  // Of later replays, the first to fail or not to match is kept.

void keep_call(std::vector<NodeTime>& kept, int& calls, const std::vector<NodeTime>& times) {
  for (NodeTime time : times) {
    time.call = calls;
    kept.push_back(time);
  }
  ++calls;
}

}  // namespace

ReplayLog::ReplayLog(CaseRun& run, Twin& graph_twin, Graph graph)
    : run_(run),
      twin_(graph_twin),
      record_(run.record.graphs.at(graph_twin.record->name)),
      shape_(*std::ranges::find(run.traces.captures, twin_.record->name, &CapturedGraph::twin)) {
  graph.record.capture_us = record_.capture_us;  // Those without the profiler.
  graph.record.instantiate_us = record_.instantiate_us;
  graph.record.first_replay_us = record_.first_replay_us;
  record_ = std::move(graph.record);
  shape_.nodes = std::move(graph.shape.nodes);
  shape_.edges = std::move(graph.shape.edges);
  for (std::int32_t node = 0; node < std::ssize(graph.node_ids); ++node) {
    if (is_device_work(shape_.nodes[node].kind)) nodes_[graph.node_ids[node]] = node;
  }
  nodes_.erase(0);
}

// The driver may do one copy or fill in several pieces.
std::vector<NodeTime> ReplayLog::match_replay(std::vector<DeviceWork>& work) const {
  std::vector<NodeTime> times;
  std::unordered_map<std::int32_t, std::size_t> first_piece;
  for (DeviceWork& each : work) {
    const std::int32_t node = nodes_.contains(each.node_id) ? nodes_.at(each.node_id) : -1;
    if (node >= 0) each.kind = shape_.nodes[node].kind;
    if (node >= 0 && each.kind != NodeKind::kernel &&
        !first_piece.try_emplace(node, times.size()).second) {
      NodeTime& whole = times[first_piece[node]];
      whole.start_ns = std::min(whole.start_ns, each.start_ns);
      whole.end_ns = std::max(whole.end_ns, each.end_ns);
    } else {
      times.push_back({0, node, each.start_ns, each.end_ns});
    }
  }
  return times;
}

// A capture makes its nodes in the order of the launches. If one differs, none is matched.
std::vector<NodeTime> ReplayLog::match_launches(const std::vector<DeviceWork>& work) const {
  std::vector<NodeTime> times;
  times.reserve(work.size());
  for (const DeviceWork& each : work) times.push_back({0, -1, each.start_ns, each.end_ns});
  std::vector<NodeTime> matched = times;
  std::size_t next = 0;
  for (std::int32_t node = 0; node < std::ssize(shape_.nodes); ++node) {
    const GraphNode& it = shape_.nodes[node];
    if (!is_device_work(it.kind)) continue;
    if (next == work.size() || work[next].kind != it.kind ||
        (it.kind == NodeKind::kernel && work[next].name != node_name(record_, it)))
      return times;
    matched[next++].node = node;
  }
  return next == work.size() ? matched : times;
}

void ReplayLog::add(Mode mode, std::vector<DeviceWork>& work) {
  if (mode == Mode::stream) {
    if (stream_calls_ < most_kept_calls)
      keep_call(shape_.stream_calls, stream_calls_, match_launches(work));
    return;
  }
  const std::vector<NodeTime> times = match_replay(work);
  const TraceCheck check = check_replay(record_, shape_, times);
  const bool holds = check.violations.empty();
  const bool is_first_doubt = !check.warnings.empty() && !std::exchange(has_doubt_, true);
  if (!holds || is_first_doubt || record_.replays < most_kept_calls)
    keep_call(shape_.replays, record_.replays, times);
  for (const std::string& warning : check.warnings)
    run_.add_note(fmt::format("in a replay of {}, {}", shape_.twin, warning));
  if (!holds) run_.add_gate(twin_, run_.fixture, {"replay_order", {false, check.breaches()}});
}

void ReplayLog::conclude() {
  if (const auto typical = typical_call(shape_, shape_.replays))
    record_.critical_path_us = typical->critical_path_us;
}

}  // namespace kernelproof
