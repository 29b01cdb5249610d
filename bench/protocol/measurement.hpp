// One case on one device, in three steps: prepare, any number of rounds, and finish. Between the
// steps the device rests, so that another measurement can take a turn.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/protocol/planned_case.hpp"
#include "bench/protocol/timing.hpp"
#include "store/run/evidence_file.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

/// One twin's single calls in one round.
struct RoundTimes {
  std::string name;
  double host_single_us = 0;
  double device_single_us = 0;
};

class Measurement {
 public:
  /// Preparing begins here, with the buffers, the graphs and the first gate. `user_tensors`, if
  /// given, are the constants and fixture 0.
  Measurement(const PlannedCase& planned, std::optional<Tensors> user_tensors, Settings settings,
              Device& device, RunFolder folder, Observer& observer);
  Measurement(const Measurement&) = delete;
  /// One of these ends it. After the second, which marks one call of each twin, nothing follows.
  void warm_up();
  void mark_calls();

  const CaseRecord& record() const { return record_; }
  /// Whether any twin is left to time.
  bool can_go_on() { return !run_.passing_twins().empty(); }
  /// Gives the times of the twins that still pass.
  std::vector<RoundTimes> round();
  /// The new inputs, the last gate and the traces. It leaves the case's two files under their
  /// temporary names.
  void finish(Stop stopped_by);
  /// The rounds under the backend's profiler, if it has one. It then writes the case's file anew.
  void profile();

 private:
  Tensors seeded_fixture(int fixture) const;
  void store();
  void gate(const Tensors& inputs, int fixture);

  Settings settings_;
  RunFolder folder_;
  NamedRange range_;
  Workspace workspace_;
  CaseRecord record_;
  CaseRun run_;
  EvidenceWriter tensors_;
  std::vector<Evidence> fixtures_;  // Kept only for tracing, since they are large.
  Tensors first_result_;            // A right one for fixture 0, if no file keeps it.
  CaseTraces traces_;
  std::optional<TimedRounds> rounds_;
};

}  // namespace kernelproof
