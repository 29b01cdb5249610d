// One pair of kernelproof programs' runs.
#pragma once

#include "driver/ab/ab.hpp"

namespace kernelproof {

class RunPairs {
 public:
  /// Throws FailedRun if either leaves no run.
  PairTimings measure(const PairRequest& request);
  /// Why the runs are made one after the other; empty while they take turns.
  const std::string& why_whole() const { return why_whole_; }

 private:
  std::string why_whole_;
};

}  // namespace kernelproof
