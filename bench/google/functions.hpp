// A program's own Google Benchmark functions, measured as one case. Nothing checks their results.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/protocol/measurement.hpp"

namespace kernelproof {

/// Stands for the functions in a plan. Empty if the program has registered none.
std::optional<Workload> functions_workload();

/// It has the steps of a Measurement.
class FunctionRounds {
 public:
  /// Runs each function once, as a warm-up.
  FunctionRounds(const PlannedCase& planned, Settings settings, RunFolder folder,
                 Observer& observer);

  const CaseRecord& record() const { return record_; }
  bool can_go_on() const;
  std::vector<RoundTimes> round();
  void finish(Stop stopped_by);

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
