// A program's own Google Benchmark functions, measured as one case. Nothing checks their results.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/protocol/measurement.hpp"
#include "bench/protocol/planned_case.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

/// Stands for the functions in a plan. Empty if the program has registered none.
std::optional<Workload> functions_workload();

class FunctionRounds final : public Measurement {
 public:
  /// Runs each function once, as a warm-up.
  FunctionRounds(const PlannedCase& planned, Settings settings, RunFolder folder,
                 Observer& observer);

  const CaseRecord& record() const override { return record_; }
  std::vector<RoundTimes> round() override;
  void finish(Stop stopped_by) override;

 private:
  struct Turn {
    std::map<std::string, double> times;
    std::map<std::string, double> counters;
  };
  std::optional<Turn> take_turn(TwinRecord& twin, const std::string& activity);

  Settings settings_;
  RunFolder folder_;
  Observer& observer_;
  CaseRecord record_;
  /// By our name: Google Benchmark's, and which of the functions with that name it is.
  std::map<std::string, std::pair<std::string, std::size_t>> origins_;
};

}  // namespace kernelproof
