// What the users of Google Benchmark share. Its flags and its list of benchmarks are global.
#pragma once

#include <benchmark/benchmark.h>

#include <string>
#include <vector>

namespace kernelproof {

using GoogleRun = benchmark::BenchmarkReporter::Run;

/// Version 1.8 renamed a run's error, and gave --benchmark_min_time its suffixes.
template <class Run = GoogleRun>
constexpr bool is_google_benchmark_1_8 = requires(Run run) {
  run.skipped;
};

/// Sets these flags, and every other that could disturb a round, whatever the program's arguments
/// or the environment say.
void set_google_flags(const std::vector<std::string>& flags = {});

/// Runs the benchmarks that match. `listing` gets what the library prints.
std::vector<GoogleRun> run_google_benchmarks(const std::string& regex,
                                             std::string* listing = nullptr);

}  // namespace kernelproof
