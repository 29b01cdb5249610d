// Functions that ask for rows or a length of their own. Their times are made up, so that the
// program gives the same rows whether or not it is relinked. MAIN chooses how `main` runs them.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

void grows(benchmark::State& state) {
  while (state.KeepRunning()) state.SetIterationTime(1e-4 * static_cast<double>(state.range(0)));
  state.SetComplexityN(state.range(0));
  state.counters["size"] = static_cast<double>(state.range(0));
}

// Each call takes longer than the one before.
void counted(benchmark::State& state) {
  static int calls = 0;
  if (std::getenv("SAY_CALLS") != nullptr) std::fputs("counted was called\n", stderr);
  ++calls;
  while (state.KeepRunning()) state.SetIterationTime(1e-6 * calls);
}

double most(const std::vector<double>& values) { return std::ranges::max(values); }
double half(const std::vector<double>& /*values*/) { return 0.5; }
double cubed(benchmark::IterationCount n) { return static_cast<double>(n * n * n); }

BENCHMARK(counted)->UseManualTime()->Iterations(42)->ComputeStatistics("most", most);
BENCHMARK(counted)->UseManualTime()->Iterations(42);
BENCHMARK(grows)->UseManualTime()->DenseRange(1, 3)->Complexity(benchmark::oN);
BENCHMARK(grows)->UseManualTime()->DenseRange(1, 2)->Complexity(cubed)->Unit(benchmark::kSecond);
BENCHMARK(grows)->Name("timed")->UseManualTime()->Arg(1)->MinTime(0.002);
BENCHMARK(grows)
    ->Name("repeated")
    ->UseManualTime()
    ->Arg(2)
    ->Repetitions(2)
    ->DisplayAggregatesOnly()
    ->ComputeStatistics("half", half, benchmark::kPercentage);
BENCHMARK(grows)->Name("hidden")->UseManualTime()->Arg(3)->ReportAggregatesOnly();
BENCHMARK(grows)
    ->Name("hidden")
    ->UseManualTime()
    ->Arg(4)
    ->Repetitions(4)
    ->ReportAggregatesOnly()
    ->ComputeStatistics("most", most);

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  const char* given = std::getenv("MAIN");
  const std::string way = given != nullptr ? given : "";
  if (way == "filters") {
    benchmark::RunSpecifiedBenchmarks("counted");
    benchmark::SetBenchmarkFilter("grows/[12]");
  }
  benchmark::JSONReporter reporter;
  way == "reporter" ? benchmark::RunSpecifiedBenchmarks(&reporter)
                    : benchmark::RunSpecifiedBenchmarks();
}
