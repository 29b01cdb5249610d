// Races a plain softmax against the built-in ones and the vendor's, under the same gates.
#include <algorithm>
#include <cmath>

#include <kernelproof/kernelproof.hpp>
using namespace kernelproof;

void softmax(const float* x, float* y, std::int64_t cols) {
  const float max = *std::max_element(x, x + cols);
  double sum = 0;
  for (std::int64_t i = 0; i < cols; ++i) sum += y[i] = std::exp(x[i] - max);
  for (std::int64_t i = 0; i < cols; ++i) y[i] *= static_cast<float>(1 / sum);
}

int main(int argc, char** argv) {
  Workload rows = row_softmax();
  rows.add(cpu_variant("mine", [](CpuStream& stream, const Buffers& buffers) {
    const float* x = buffers.data<float>("input");
    float* y = buffers.data<float>("output");
    const std::int64_t* at = buffers.data<std::int64_t>("offsets");
    stream.launch([=, count = buffers.size("offsets") - 1](const Worker& worker) {
      const Range mine = worker.share(count);
      for (auto i = mine.begin; i < mine.end; ++i) softmax(x + at[i], y + at[i], at[i + 1] - at[i]);
    });
  }));
  return run_main(argc, argv, {rows});
}
