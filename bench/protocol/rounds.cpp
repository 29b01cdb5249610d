#include "bench/protocol/rounds.hpp"

#include <benchmark/benchmark.h>

#include <exception>
#include <stdexcept>

#include "core/text/text.hpp"
#include "store/run/records.hpp"

namespace kernelproof {
namespace {

class Collector final : public benchmark::BenchmarkReporter {
 public:
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& runs) override {
    for (const Run& run : runs) {
      names.push_back(run.run_name.function_name);
      Sample& sample = samples.emplace_back();
      for (const auto& [name, counter] : run.counters) sample[name] = counter.value;
    }
  }

  std::vector<std::string> names;
  std::vector<Sample> samples;
};

// Flags override whatever BENCHMARK_* variables the environment holds.
void initialize_once() {
  static std::vector<std::string> words;
  if (!words.empty()) return;
  words = {"kernelproof", "--benchmark_enable_random_interleaving=false",
           "--benchmark_min_warmup_time=0", "--benchmark_list_tests=false", "--benchmark_out="};
  int argc = static_cast<int>(words.size());
  benchmark::Initialize(&argc, c_strings(words).data());
}

}  // namespace

std::vector<Sample> run_round(const std::vector<RoundEntry>& entries) {
  initialize_once();
  std::exception_ptr failure;
  std::vector<std::string> names;
  for (const RoundEntry& entry : entries) {
    const auto body = [&](benchmark::State& state) {
      for ([[maybe_unused]] auto iteration : state) {
        try {
          if (failure) continue;
          for (const auto& [name, value_us] : entry.measure()) {
            state.counters[name] = value_us;
            if (name == metric::device_single) state.SetIterationTime(value_us / 1e6);
          }
        } catch (...) {
          failure = std::current_exception();
        }
      }
    };
    names.push_back(entry.name);
    benchmark::RegisterBenchmark(entry.name.c_str(), body)
        ->UseManualTime()
        ->Iterations(1)
        ->Repetitions(1);
  }
  Collector collector;
  benchmark::RunSpecifiedBenchmarks(&collector, "all");
  benchmark::ClearRegisteredBenchmarks();
  if (failure) std::rethrow_exception(failure);
  if (collector.names != names) {
    throw std::logic_error("Google Benchmark did not run the round in its order");
  }
  return std::move(collector.samples);
}

}  // namespace kernelproof
