// A kernel that is launched with <<<>>>, on the stream that kernelproof gives.
#include <kernelproof/cuda.hpp>
#include <kernelproof/kernelproof.hpp>
using namespace kernelproof;

__global__ void square(const float* x, float* y, std::int64_t n) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) y[i] = x[i] * x[i];
}

int main(int argc, char** argv) {
  Benchmark squares("square", {1000, 1 << 22}, [](Layout& layout) {
    layout.input<float>("x", layout.size);
    layout.output<float>("y", layout.size);
  });
  squares.reference = [](Values& values) {
    const Array x = values["x"], y = values["y"];
    for (std::int64_t i = 0; i < y.size(); ++i) y[i] = x[i] * x[i];
  };
  squares.add(cuda_variant("plain", [](CudaStream& stream, const Buffers& buffers) {
    const std::int64_t n = buffers.size("x");
    square<<<(n + 255) / 256, 256, 0, stream>>>(buffers.data<float>("x"), buffers.data<float>("y"),
                                                n);
  }));
  return run_main(argc, argv, {squares});
}
