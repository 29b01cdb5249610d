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
  PairTimings measure(const PairRequest& request) const;

 private:
  std::vector<std::string> names_;  // Of both, in their order.
  std::array<std::set<std::string>, 2> listed_;
};

}  // namespace kernelproof
