// Each of Google Benchmark's idioms, in a file that knows nothing of kernelproof. It is linked once
// alone, once with BENCHMARK_MAIN(), and once beside workloads.
#include <benchmark/benchmark.h>

#include <cstdlib>
#include <stdexcept>
#include <vector>

namespace {

// It takes as many microseconds as its argument, or MANUAL_US, says.
void manual(benchmark::State& state) {
  const char* planted = std::getenv("MANUAL_US");
  const double time_us = planted != nullptr ? std::strtod(planted, nullptr) : state.range(0);
  while (state.KeepRunning()) state.SetIterationTime(time_us / 1e6);
  state.counters["per/call"] = 7;
  state.SetBytesProcessed(state.iterations() * 1000);
  state.SetLabel("a label");
}
BENCHMARK(manual)->Arg(100)->Arg(250)->UseManualTime()->Unit(benchmark::kMicrosecond);

template <class T>
void fill(benchmark::State& state) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(std::vector<T>(state.range(0)).data());
}
BENCHMARK(fill<const char*>)->ArgName("n")->Arg(8);
BENCHMARK(fill<int>)->Arg(64)->Threads(2)->Repetitions(3);

struct Prepared : benchmark::Fixture {
  using Fixture::SetUp;
  void SetUp(benchmark::State& /*state*/) override { values.assign(16, 1); }
  std::vector<int> values;
};
BENCHMARK_F(Prepared, reads)(benchmark::State& state) {
  while (state.KeepRunning()) benchmark::DoNotOptimize(values.at(15));
}

void troubled(benchmark::State& state) {
  if (std::getenv("THROW") != nullptr) throw std::runtime_error("it was told to throw");
  if (std::getenv("CRASH") != nullptr) std::abort();
  state.SkipWithError("no such device");
}
BENCHMARK(troubled);

}  // namespace
