// An in-place optimiser step of 200 small kernels, two for each of 100 tensors. Each is shorter
// than its own launch, which is where graph replay should pay.
#include <kernelproof/cuda.hpp>
#include <kernelproof/kernelproof.hpp>
using namespace kernelproof;

constexpr int tensors = 100;
constexpr float decay = 0.9F;
constexpr float rate = 0.01F;

// y = a * y + b * x. A thread owns one element.
__global__ void blend(float* y, float a, const float* x, float b, std::int64_t n) {
  const std::int64_t i = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * y[i] + b * x[i];
}

int main(int argc, char** argv) {
  Benchmark step("step", {256, 16384}, [](Layout& layout) {
    const Shape shape = {tensors, layout.size[0]};
    layout.input<float>("gradient", shape);
    layout.inout<float>("momentum", shape);
    layout.inout<float>("weight", shape);
    layout.flops = 6 * element_count(shape);
  });
  step.reference = [](Values& values) {
    const Array gradient = values["gradient"], momentum = values["momentum"],
                weight = values["weight"];
    for (std::int64_t i = 0; i < weight.size(); ++i) {
      momentum[i] = decay * momentum[i] + gradient[i];
      weight[i] -= rate * momentum[i];
    }
  };
  step.add(cuda_variant("per_tensor", [](CudaStream& stream, const Buffers& buffers) {
    const std::int64_t n = buffers.shape("weight")[1];
    const auto blend_each = [&](float* y, float a, const float* x, float b) {
      for (int i = 0; i < tensors; ++i) {
        stream.launch(blend, {(n + 255) / 256, 256}, y + i * n, a, x + i * n, b, n);
      }
    };
    stream.step("momentum");
    blend_each(buffers.data<float>("momentum"), decay, buffers.data<float>("gradient"), 1);
    stream.step("update");
    blend_each(buffers.data<float>("weight"), 1, buffers.data<float>("momentum"), -rate);
  }));
  return run_main(argc, argv, {step});
}
