// A stored run as the rows that Google Benchmark would have printed.
#pragma once

#include "bench/google/reporters.hpp"
#include "store/run/run_folder.hpp"

namespace kernelproof {

/// A repetition is the median of its share of the rounds. A twin without a time gets no row, since
/// compare.py would score it as a speed-up. A function that skipped itself gets its usual one.
std::vector<GoogleRow> google_rows(const StoredRun& run, const std::vector<std::string>& names,
                                   int repetitions);

}  // namespace kernelproof
