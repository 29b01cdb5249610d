// The rows that Google Benchmark derives from others: each function's statistics, and each family's
// complexity. They call the program's own code, so they are made where its functions have run.
#pragma once

#include <map>
#include <optional>

#include "bench/google/library.hpp"
#include "store/run/records.hpp"

namespace kernelproof {

/// What a function's turns have shown of its registration.
struct FunctionFacts {
  void take(const std::vector<GoogleRun>& runs);

  std::string given_name;
  std::optional<benchmark::BenchmarkName> name;
  std::optional<GoogleRun> repetition;  ///< The latest that was not skipped. Only these say more.
  std::vector<GoogleRun> statistics;    ///< The library's own, of every turn.
  bool has_complexity = false;
};

/// Sets each function's `instance` and `aggregates`. `repetitions` is for those that name none.
void add_aggregates(CaseRecord& record, const std::map<std::string, FunctionFacts>& facts,
                    int repetitions);
benchmark::BigO curve_named(const std::string& name);

}  // namespace kernelproof
