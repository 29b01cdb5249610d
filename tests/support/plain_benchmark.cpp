// A program that knows only Google Benchmark, for `ab`. SLOWDOWN gives one of its benchmarks that
// many per cent more work, and CRASH makes it crash.
#include <benchmark/benchmark.h>

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

void exponentials(benchmark::State& state, bool is_planted) {
  const char* percent = is_planted ? std::getenv("SLOWDOWN") : nullptr;
  if (is_planted && std::getenv("CRASH") != nullptr) std::abort();
  const std::int64_t count =
      state.range(0) * (100 + (percent != nullptr ? std::stoi(percent) : 0)) / 100;
  while (state.KeepRunning()) {
    double sum = 0;
    for (std::int64_t i = 0; i < count; ++i)
      benchmark::DoNotOptimize(sum += std::exp(static_cast<double>(i % 16)));
  }
}

}  // namespace

int main(int argc, char** argv) {
  std::puts("a banner");
  benchmark::RegisterBenchmark("slowed<(a+b)[2]>", exponentials, true)->Arg(4000);
  benchmark::RegisterBenchmark("steady", exponentials, false)->DenseRange(500, 7500, 500);
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
}
