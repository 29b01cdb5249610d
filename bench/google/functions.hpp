// A program's own Google Benchmark functions, measured as one case. Nothing checks their results.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/google/aggregates.hpp"
#include "bench/protocol/measurement.hpp"
#include "bench/protocol/planned_case.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

/// Stands for the functions in a plan. Empty if the program has registered none.
std::optional<Workload> functions_workload();

class FunctionRounds final : public Measurement {
 public:
  /// Runs each function once: as a warm-up or, if it sets its own iterations or time, for good.
  FunctionRounds(const PlannedCase& planned, Settings settings, const Precedent& precedent,
                 RunFolder folder, Observer& observer);

  const CaseRecord& record() const override { return record_; }
  std::vector<RoundTimes> round() override;
  void finish(Stop stopped_by) override;

 private:
  /// Empty if the function has failed or skipped itself, now or before.
  std::vector<GoogleRun> take_turn(TwinRecord& twin, const std::string& activity, int repetitions);
  void add_sample(const std::string& name, const std::vector<GoogleRun>& runs);

  Settings settings_;
  RunFolder folder_;
  Observer& observer_;
  CaseRecord record_;
  std::map<std::string, std::size_t> uses_;  ///< Which of the functions with its name each one is.
  std::map<std::string, GoogleReports> first_turns_;  ///< By Google Benchmark's name.
  std::map<std::string, FunctionFacts> facts_;
};

}  // namespace kernelproof
