// Stored results, printed by Google Benchmark's own reporters.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "store/run/records.hpp"

namespace kernelproof {

/// The first argument of the harness's own calls of benchmark::Initialize.
inline constexpr const char* google_caller = "the kernelproof harness";

/// A repetition of a benchmark, or a statistic of its repetitions.
struct GoogleRow {
  FunctionRecord benchmark;
  int family = 0;
  int repetition = 0;
  std::string aggregate;  ///< "mean" and the like; empty for a repetition.
  std::optional<std::string> skipped;
  std::int64_t iterations = 1;
  double real_us = 0;
  double cpu_us = 0;
  std::map<std::string, double> counters;
};

struct GoogleStyle {
  std::string format = "console";  ///< Or "json" or "csv".
  std::string time_unit;           ///< If empty, each benchmark's own.
  bool colour = false;
  bool tabular = false;
  bool aggregates_only = false;
};

struct GoogleText {
  std::string context;  ///< What the console and the CSV reporter say on standard error.
  std::string results;
};
GoogleText google_text(const std::vector<GoogleRow>& rows, const GoogleStyle& style);
/// For all later texts.
void add_google_context(const std::map<std::string, std::string>& context);

}  // namespace kernelproof
