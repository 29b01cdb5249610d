#include "bench/google/library.hpp"

#include <sstream>

#include "bench/google/callers.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

class Collector final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& more) override {
    runs.insert(runs.end(), more.begin(), more.end());
  }

  std::vector<Run> runs;
};

}  // namespace

void set_google_flags(const std::vector<std::string>& flags) {
  std::vector<std::string> words = {google_caller,
                                    "--benchmark_enable_random_interleaving=false",
                                    "--benchmark_min_warmup_time=0",
                                    "--benchmark_list_tests=false",
                                    "--benchmark_repetitions=1",
                                    "--benchmark_report_aggregates_only=false",
                                    "--benchmark_display_aggregates_only=false",
                                    "--benchmark_dry_run=false",
                                    "--benchmark_format=console",
                                    "--benchmark_out_format=json",
                                    "--benchmark_out=/dev/null"};
  words.insert(words.end(), flags.begin(), flags.end());
  int argc = static_cast<int>(words.size());
  benchmark::Initialize(&argc, c_strings(words).data());
  benchmark::BenchmarkReporter::Context::executable_name = program_invocation_name;
}

GoogleReports run_google_benchmarks(const std::string& regex) {
  Collector display;
  Collector file;
  std::ostringstream out;
  std::ostringstream complaints;  // That nothing matches, which is the caller's to say.
  display.SetOutputStream(&out);
  display.SetErrorStream(&complaints);
  benchmark::RunSpecifiedBenchmarks(&display, &file, regex);
  return {std::move(file.runs), std::move(display.runs), out.str()};
}

bool is_harness_reporter(const benchmark::BenchmarkReporter* reporter) {
  return dynamic_cast<const Collector*>(reporter) != nullptr;
}

}  // namespace kernelproof
