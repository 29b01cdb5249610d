#include "kernels.hpp"
using namespace kernelproof;

int main(int argc, char** argv) {
  Benchmark norm("rmsnorm", [](Layout& layout) {
    const std::int64_t rows = layout.integer("rows"), cols = layout.integer("cols");
    if (cols % 16 != 0) throw Unavailable("the kernels need a multiple of 16 columns");
    layout.input("x", layout.type("type"), {rows, cols});
    layout.input("gain", layout.type("type"), {cols}).range(0.5, 1.5);
    layout.output("y", layout.type("type"), {rows, cols});
    layout.scratch<float>("scales", {rows});
  });
  norm.axis("rows", {32, 512}).axis("cols", powers_of_two(256, 1024));
  norm.axis("type", {DType::f32, DType::bf16});
  norm.reference = [](Values& values) {
    const Array x = values["x"], gain = values["gain"], y = values["y"];
    for (std::int64_t first = 0, n = gain.size(); first < x.size(); first += n) {
      double mean = 0;
      for (std::int64_t i = first; i < first + n; ++i) mean += x[i] * x[i] / n;
      for (std::int64_t i = 0; i < n; ++i)
        y[first + i] = x[first + i] / std::sqrt(mean + epsilon) * gain[i];
    }
  };
  const auto add = [&](const char* name, auto kernel) {
    const auto launch = [kernel](CpuStream& stream, const Buffers& buffers) {
      const auto typed = [&]<class T>(T) { kernel(stream, Rows<T>(buffers)); };
      dispatch_type<float, BFloat16>(buffers.type("type"), typed);
    };
    norm.add(cpu_variant(name, launch)).axis("block", {1, 4, 32});
  };
  add("unfused", [](CpuStream& stream, const auto& rows) { unfused(stream, rows); });
  add("fused", [](CpuStream& stream, const auto& rows) { fused(stream, rows); });
  return run_main(argc, argv, {norm});
}
