// The two ways to measure one pair: plain Google Benchmark programs alternate benchmark by
// benchmark, and kernelproof programs take turns within their runs.
#pragma once

#include <optional>
#include <set>

#include "driver/ab/ab.hpp"

namespace kernelproof {

class GoogleBenchmarkPairs {
 public:
  /// Empty unless both programs list their benchmarks as Google Benchmark does.
  static std::optional<GoogleBenchmarkPairs> recognize(const PairRequest& request);
  PairTimings measure(const PairRequest& request);

 private:
  void add_benchmark(const PairRequest& request, std::size_t index, int side, Timings& timings);

  double starting_us_ = 0;
  std::set<std::string> quick_;
  std::vector<std::string> names_;  // Of both, in their order.
  std::array<std::set<std::string>, 2> listed_;
  std::array<std::map<std::string, Ending>, 2> hangs_;  // One is waited for only once.
};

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
