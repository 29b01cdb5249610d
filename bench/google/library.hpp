// What the users of Google Benchmark share. Its flags and its list of benchmarks are global.
#pragma once

#include <benchmark/benchmark.h>

#include <optional>
#include <string>
#include <vector>

namespace kernelproof {

using GoogleRun = benchmark::BenchmarkReporter::Run;

/// Version 1.8 renamed a run's error, and gave --benchmark_min_time its suffixes.
template <class Run = GoogleRun>
constexpr bool is_google_benchmark_1_8 = requires(Run run) {
  run.skipped;
};

/// If it has skipped itself: its message, and whether that is an error.
template <class Run>
std::optional<std::pair<std::string, bool>> skip_of(const Run& run) {
  if constexpr (is_google_benchmark_1_8<Run>) {
    constexpr int skipped_with_error = 2;
    if (run.skipped) return std::pair{run.skip_message, run.skipped == skipped_with_error};
  } else {
    if (run.error_occurred) return std::pair{run.error_message, true};
  }
  return std::nullopt;
}

/// Sets these flags, and every other that could disturb a round, whatever the program's arguments
/// or the environment say.
void set_google_flags(const std::vector<std::string>& flags = {});

/// What the library gives its two reporters, and what it prints.
struct GoogleReports {
  std::vector<GoogleRun> reported;
  std::vector<GoogleRun> displayed;
  std::string listing;
};
/// Runs the benchmarks that match.
GoogleReports run_google_benchmarks(const std::string& regex);

}  // namespace kernelproof
