// The measurement of kernels on a device, under their gates and checks.
#pragma once

#include <optional>
#include <vector>

#include "bench/protocol/measurement.hpp"
#include "bench/protocol/planned_case.hpp"
#include "bench/protocol/timing.hpp"
#include "core/system/bytes.hpp"
#include "store/run/evidence_file.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

class KernelMeasurement final : public Measurement {
 public:
  /// Preparing begins here, with the buffers, the graphs and the first gate. `user_tensors`, if
  /// given, are the constants and fixture 0.
  KernelMeasurement(const PlannedCase& planned, std::optional<Tensors> user_tensors,
                    Settings settings, Device& device, RunFolder folder, Observer& observer);
  KernelMeasurement(const KernelMeasurement&) = delete;
  /// One of these ends it. After the second, which marks one call of each twin, nothing follows.
  void warm_up(const Precedent& precedent = {});
  void mark_calls();

  const CaseRecord& record() const override { return record_; }
  std::vector<RoundTimes> round() override;
  /// The checks that follow the rounds, the last gate and the traces.
  void finish(Stop stopped_by) override;
  void profile() override;

 private:
  Tensors seeded_fixture(int fixture) const;
  void repeat_rounds();
  void store();
  void gate(const Tensors& inputs, int fixture);

  BlockReuse reuse_;
  Settings settings_;
  RunFolder folder_;
  NamedRange range_;
  Workspace workspace_;
  CaseRecord record_;
  CaseRun run_;
  EvidenceWriter tensors_;
  std::vector<Evidence> fixtures_;  // Kept only for tracing, since they are large.
  Tensors first_result_;            // A right one for fixture 0, if no file keeps it.
  std::optional<TimedRounds> rounds_;
};

}  // namespace kernelproof
