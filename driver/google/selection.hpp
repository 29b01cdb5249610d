// What Google Benchmark's flags mean as the options of a run.
#pragma once

#include <string>
#include <vector>

#include <kernelproof/run.hpp>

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

}  // namespace kernelproof
