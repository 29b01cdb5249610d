// y += 2x, in place.
#include <kernelproof/kernelproof.hpp>
using namespace kernelproof;

int main(int argc, char** argv) {
  Benchmark axpy("axpy", {4096, 1 << 20}, [](Layout& layout) {
    layout.input<float>("x", layout.size);
    layout.inout<float>("y", layout.size);
  });
  axpy.reference = [](Values& values) {
    const Array x = values["x"], y = values["y"];
    for (std::int64_t i = 0; i < y.size(); ++i) y[i] += 2 * x[i];
  };
  axpy.add(cpu_variant("threads", [](CpuStream& stream, const Buffers& buffers) {
    const float* x = buffers.data<float>("x");
    float* y = buffers.data<float>("y");
    stream.launch([x, y, n = buffers.size("y")](const Worker& worker) {
      const Range mine = worker.share(n);
      for (std::int64_t i = mine.begin; i < mine.end; ++i) y[i] += 2 * x[i];
    });
  }));
  return run_main(argc, argv, {axpy});
}
