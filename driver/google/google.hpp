// Google Benchmark's flags as the options of a run, and a stored run as the rows that it would
// print.
#pragma once

#include <string>
#include <vector>

#include <kernelproof/run.hpp>
#include "bench/google/callers.hpp"
#include "bench/google/reporters.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

struct GoogleRequest {
  std::string filter;  ///< A regular expression, "all", or "-" and what to leave out.
  int repetitions = 1;
  RunOptions options;  ///< Its least time is that of a repetition.
};

struct GoogleSelection {
  RunOptions options;
  /// A function's own name, or "<case>/<twin>". The run may have more twins than these.
  std::vector<std::string> names;
};

/// From the quick suite, or from the full one if nothing there matches. Throws InputError.
GoogleSelection select_benchmarks(const std::vector<Workload>& workloads,
                                  const GoogleRequest& request);

/// A repetition is the median of its share of the rounds. A twin without a time gets no row, since
/// compare.py would score it as a speed-up. A function that skipped itself gets its usual one.
std::vector<GoogleRow> google_rows(const StoredRun& run, const std::vector<std::string>& names,
                                   int repetitions);

}  // namespace kernelproof
