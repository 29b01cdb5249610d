// Matches a profiler's records to a graph's nodes, holds each replay to the edges, and keeps them.
#pragma once

#include <unordered_map>

#include "bench/protocol/case_run.hpp"

namespace kernelproof {

/// Of one variant.
class ReplayLog {
 public:
  /// The graph takes the place of the twin's earlier capture in the case's record.
  ReplayLog(CaseRun& run, Twin& graph_twin, Graph graph);

  /// One call of either twin. A copy or a fill that ran as a kernel gets its node's kind.
  void add(Mode mode, std::vector<DeviceWork>& work);
  void conclude();

 private:
  std::vector<NodeTime> match_replay(std::vector<DeviceWork>& work) const;
  std::vector<NodeTime> match_launches(const std::vector<DeviceWork>& work) const;

  CaseRun& run_;
  Twin& twin_;
  GraphRecord& record_;
  CapturedGraph& shape_;
  std::unordered_map<std::uint64_t, std::int32_t> nodes_;  // By the profiler's ids.
  int stream_calls_ = 0;
  bool has_doubt_ = false;
};

}  // namespace kernelproof
