// Nothing here knows of kernelproof: CMakeLists.txt links kernelproof::benchmark_main.
#include <benchmark/benchmark.h>

#include <numeric>
#include <vector>

template <class T>
void sum(benchmark::State& state) {
  const std::vector<T> values(state.range(0), 1);
  for ([[maybe_unused]] auto iteration : state) {
    benchmark::DoNotOptimize(std::reduce(values.begin(), values.end()));
  }
  state.SetItemsProcessed(state.iterations() * state.range(0));
}
BENCHMARK(sum<float>)->Arg(1024)->Arg(65536);
BENCHMARK(sum<double>)->Arg(1024)->Arg(65536);
