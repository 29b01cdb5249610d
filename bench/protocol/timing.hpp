// The timed rounds.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/protocol/case_run.hpp"

namespace kernelproof {

/// The twins that passed until now, and the baselines.
class TimedRounds {
 public:
  /// Rehearses rounds for as long as they are cheap, which warms the harness's own code.
  explicit TimedRounds(CaseRun& run);

  /// Adds a round to the case's record.
  void add();

 private:
  void lead_in(Twin& twin);
  std::vector<RoundEntry> entries(int round, const std::string& activity, bool with_steps);

  CaseRun& run_;
  std::vector<Twin*> twins_;
  CopyBaseline copy_;
  const Twin* last_ = nullptr;  // Whose turn it was, in this round.
};

/// In the round's order. A twin that fails keeps its place in later rounds, and gives no sample.
std::vector<RoundEntry> shuffled_entries(CaseRun& run, const std::vector<Twin*>& twins, int round,
                                         const std::string& activity,
                                         const std::function<Sample(Twin&)>& measure_twin);
void append_sample(Samples& samples, const Sample& sample);

}  // namespace kernelproof
