// Measures a built-in case from inside a program, and reads the result as data.
#include <iostream>

#include <kernelproof/run.hpp>
#include <kernelproof/softmax.hpp>
using namespace kernelproof;

int main() {
  RunOptions options;
  options.cases = {"row-32x1024"};
  options.variants = {"fused"};
  const RunResult run = run_workloads({row_softmax()}, options);
  for (const auto& [name, twin] : run.cases[0].twins) {
    if (twin.passed)
      std::cout << name << ": " << twin.metrics.at("device_single_us").median_us << " us\n";
  }
  return run.exit_code;
}
