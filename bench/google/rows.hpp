// A stored case as the rows that Google Benchmark would print.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "store/run/records.hpp"

namespace kernelproof {

/// A repetition of a benchmark, or an aggregate of its repetitions.
struct GoogleRow {
  FunctionRecord benchmark;
  int family = 0;
  int repetition = 0;
  std::int64_t iterations = 1;
  AggregateRecord values;  ///< A repetition's have no name.
  std::optional<std::string> skipped;
};

/// One for each repetition of a twin that has passed: the medians of its share of the rounds.
std::vector<GoogleRow> repetition_rows(const CaseRecord& record, const std::string& twin,
                                       int repetitions);
/// A statistic of those. `compute` is given seconds, for as many iterations as the first row has.
AggregateRecord aggregate_of(const std::vector<GoogleRow>& rows, const std::string& name,
                             bool is_share,
                             const std::function<double(const std::vector<double>&)>& compute);

}  // namespace kernelproof
