// A gated layer for one token: h = A x, and then y = silu(G h) * (U h). The last two products need
// nothing of each other, and neither fills a GPU, so they can run side by side.
#include <kernelproof/cuda.hpp>
#include <kernelproof/kernelproof.hpp>
using namespace kernelproof;

// y = w x / sqrt(n). A warp owns one row.
__global__ void project(const float* w, const float* x, float* y, int n) {
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += 32) sum += w[std::int64_t{blockIdx.x} * n + i] * x[i];
  for (int lanes = 16; lanes > 0; lanes /= 2) sum += __shfl_xor_sync(~0U, sum, lanes);
  if (threadIdx.x == 0) y[blockIdx.x] = sum / sqrtf(n);
}

__global__ void combine(const float* gate, const float* up, float* y, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = gate[i] / (1 + expf(-gate[i])) * up[i];
}

void layer(CudaStream& stream, const Buffers& buffers, bool forks) {
  const int n = buffers.size("x");
  const auto at = [&](const char* name) { return buffers.data<float>(name); };
  stream.launch(project, {n, 32}, at("a"), at("x"), at("h"), n);
  CudaStream& side = forks ? stream.fork() : stream;
  side.launch(project, {n, 32}, at("g"), at("h"), at("gate"), n);
  stream.launch(project, {n, 32}, at("u"), at("h"), at("up"), n);
  if (forks) stream.join(side);
  stream.launch(combine, {(n + 255) / 256, 256}, at("gate"), at("up"), at("y"), n);
}

void reference(Values& values) {
  const std::int64_t n = values["x"].size();
  const auto product = [&](const Array& w, const auto& x) {
    std::vector<double> y(n);
    for (std::int64_t i = 0; i < n * n; ++i) y[i / n] += w[i] * x[i % n] / std::sqrt(n);
    return y;
  };
  const std::vector<double> h = product(values["a"], values["x"]);
  const std::vector<double> gate = product(values["g"], h), up = product(values["u"], h);
  for (std::int64_t i = 0; i < n; ++i) values["y"][i] = gate[i] / (1 + std::exp(-gate[i])) * up[i];
}

int main(int argc, char** argv) {
  Benchmark gated("gated", {256, 1024}, [](Layout& layout) {
    const std::int64_t n = layout.size[0];
    layout.input<float>("x", {n});
    for (const char* weights : {"a", "g", "u"}) layout.input<float>(weights, {n, n});
    for (const char* between : {"h", "gate", "up"}) layout.scratch<float>(between, {n});
    layout.output<float>("y", {n});
  });
  gated.reference = reference;
  gated.add(
      cuda_variant("serial", [](CudaStream& on, const Buffers& in) { layer(on, in, false); }));
  gated.add(cuda_variant("forked", [](CudaStream& on, const Buffers& in) { layer(on, in, true); }));
  return run_main(argc, argv, {gated});
}
