// Joins what several processes have measured of one case. Each goes through the whole protocol. The
// last one's record and tensors are kept, with the samples of all, and with an earlier one's
// replays where those are the evidence of a fault.
#pragma once

#include <optional>

#include "bench/protocol/measurement.hpp"

namespace kernelproof {

/// Whether it has timed anything, in fewer processes than the settings ask for.
bool wants_process(const CaseRecord& record, const Settings& settings);

class CaseProcesses {
 public:
  explicit CaseProcesses(Settings settings) : settings_(std::move(settings)) {}

  /// Returns whether another process is due.
  bool add(CaseRecord record, CaseTraces traces);
  const CaseRecord& joined() const { return *joined_; }
  const CaseTraces& traces() const { return traces_; }

  /// What the next process must keep to. The first is free, and gets 0.
  int rounds() const { return joined_ ? joined_->rounds / joined_->processes : 0; }
  void hand_on(Precedent& precedent) const;
  /// The share of the case that is done, given that of the current process.
  double progress(double fraction) const {
    return ((joined_ ? joined_->processes : 0) + fraction) / settings_.processes;
  }

 private:
  Settings settings_;
  std::optional<CaseRecord> joined_;
  CaseTraces traces_;
};

}  // namespace kernelproof
