// One pair of plain Google Benchmark programs, which alternate benchmark by benchmark.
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
  std::vector<std::string> names_;  // Of both, in their order.
  std::array<std::set<std::string>, 2> listed_;
  std::array<std::map<std::string, Ending>, 2> hangs_;  // One is waited for only once.
};

}  // namespace kernelproof
