// What tests/package/on_model.py makes an array library of, through ctypes.
#include <kernelproof/cuda.hpp>

namespace {

__global__ void scale(const float* x, float* y, float factor, int size) {
  for (int i = threadIdx.x; i < size; i += 32) y[i] = factor * x[i];
}

}  // namespace

extern "C" int model_scale(const float* x, float* y, float factor, int size, cudaStream_t stream) {
  const cudaLaunchConfig_t config{1, 32, 0, stream, nullptr, 0};
  return cudaLaunchKernelEx(&config, scale, x, y, factor, size);
}
