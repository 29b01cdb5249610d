#include "driver/google/google.hpp"

#include <algorithm>
#include <set>

#include "analysis/summary/proof.hpp"

namespace kernelproof {
namespace {

std::vector<AggregateRecord> usual_aggregates(const std::vector<GoogleRow>& rows) {
  if (rows.size() < 2) return {};
  const auto median = [](const std::vector<double>& values) { return quantiles(values).median; };
  const auto variation = [](const std::vector<double>& values) {
    return mean_of(values) != 0 ? deviation_of(values) / mean_of(values) : 0;
  };
  return {aggregate_of(rows, "mean", false, mean_of), aggregate_of(rows, "median", false, median),
          aggregate_of(rows, "stddev", false, deviation_of),
          aggregate_of(rows, "cv", true, variation)};
}

FunctionRecord as_function(const CaseRecord& record, const TwinRecord& twin) {
  if (const FunctionRecord* function = find_named(record.functions, twin.name)) return *function;
  const bool is_weak = has_weak_proof(record, twin.variant);
  return {record.full_name(twin.name), "us",
          record.device.simulated  ? "simulated"
          : record.device.software ? "software device"
          : is_weak                ? "weak proof"
                                   : ""};
}

}  // namespace

std::vector<GoogleRow> google_rows(const StoredRun& run, const std::vector<std::string>& names,
                                   int repetitions) {
  const std::set<std::string> wanted(names.begin(), names.end());
  std::vector<GoogleRow> rows;
  int family = -1;
  for (const CaseRecord& record : run.cases) {
    for (const TwinRecord& twin : record.twins) {
      if (!wanted.contains(record.full_name(twin.name)) || record.status == Status::error) continue;
      FunctionRecord function = as_function(record, twin);
      if (function.instance == 0 || family < 0) ++family;
      std::vector<AggregateRecord> aggregates = std::exchange(function.aggregates, {});
      if (function.repetitions <= 1 && !function.runs_once)
        function.repetitions = std::min(repetitions, record.rounds);
      std::vector<GoogleRow> own;
      if (twin.status == Status::pass) {
        own = repetition_rows(record, twin.name, function.repetitions);
        if (record.has_gates()) aggregates = usual_aggregates(own);
      } else if (!record.has_gates() && (twin.status == Status::unavailable || function.is_error)) {
        for (int i = 0; i < function.repetitions; ++i)
          own.push_back({.repetition = i, .skipped = twin.reason});
      }
      for (const AggregateRecord& aggregate : aggregates)
        own.push_back({.iterations = function.repetitions, .values = aggregate});
      for (GoogleRow& row : own) {
        row.benchmark = function;
        row.family = family;
        rows.push_back(std::move(row));
      }
    }
  }
  return rows;
}

}  // namespace kernelproof
