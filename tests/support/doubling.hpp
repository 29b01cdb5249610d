// The smallest workload, for tests that drive the engine in their own process.
#pragma once

#include <functional>
#include <string>

#include <kernelproof/kernelproof.hpp>

namespace kernelproof::test {

/// `double-<n>`: y = 2x.
inline Benchmark doubling() {
  Benchmark benchmark("double", {64}, [](Layout& layout) {
    layout.input<float>("x", layout.size);
    layout.output<float>("y", layout.size);
  });
  benchmark.reference = [](Values& values) {
    for (std::int64_t i = 0; i < values["y"].size(); ++i) values["y"][i] = 2 * values["x"][i];
  };
  return benchmark;
}

/// A right kernel, which then does something else with its output.
inline Variant doubling_then(const std::string& name,
                             const std::function<void(std::span<float> y)>& after) {
  return cpu_variant(name, [after](Setup& setup) -> CpuLaunch {
    const std::span y(setup.data<float>("y"), setup.size("y"));
    return [=, x = setup.data<float>("x")](CpuStream& stream) {
      stream.launch(1, [=](const Worker&) {
        for (std::size_t i = 0; i < y.size(); ++i) y[i] = 2 * x[i];
        after(y);
      });
    };
  });
}

}  // namespace kernelproof::test
