// RMSNorm over fp16 rows: y = x / sqrt(mean(x^2) + epsilon) * gain, summed in float32.
#include <cuda_fp16.h>

#include <cmath>

#include <kernelproof/cuda.hpp>
#include <kernelproof/kernelproof.hpp>
using namespace kernelproof;

constexpr float epsilon = 1e-6F;

// A thread owns a row, so neighbouring threads read far apart.
__global__ void naive(const __half* x, const __half* gain, __half* y, int rows, int cols) {
  const std::int64_t row = blockIdx.x * blockDim.x + threadIdx.x;
  if (row >= rows) return;
  float squares = 0;
  for (int i = 0; i < cols; ++i) {
    const float value = __half2float(x[row * cols + i]);
    squares += value * value;
  }
  const float scale = rsqrtf(squares / cols + epsilon);
  for (int i = 0; i < cols; ++i) {
    y[row * cols + i] =
        __float2half(__half2float(x[row * cols + i]) * scale * __half2float(gain[i]));
  }
}

struct alignas(16) Eight {
  __half values[8];
};

// A block is one warp and owns a row, which it moves 128 bits to a thread. Its second reading of
// the row comes from cache.
__global__ void tuned(const Eight* x, const Eight* gain, Eight* y, int eights) {
  const std::int64_t first = std::int64_t{blockIdx.x} * eights;
  float squares = 0;
  for (int i = threadIdx.x; i < eights; i += 32) {
    const Eight part = x[first + i];
    for (const __half value : part.values) squares += __half2float(value) * __half2float(value);
  }
  for (int distance = 16; distance > 0; distance /= 2) {
    squares += __shfl_xor_sync(0xFFFFFFFF, squares, distance);
  }
  const float scale = rsqrtf(squares / (8 * eights) + epsilon);
  for (int i = threadIdx.x; i < eights; i += 32) {
    Eight part = x[first + i];
    const Eight gains = gain[i];
    for (int k = 0; k < 8; ++k) {
      part.values[k] =
          __float2half(__half2float(part.values[k]) * scale * __half2float(gains.values[k]));
    }
    y[first + i] = part;
  }
}

void reference(Values& values) {
  const Array x = values["x"], gain = values["gain"], y = values["y"];
  const std::int64_t cols = gain.size();
  for (std::int64_t first = 0; first < x.size(); first += cols) {
    double squares = 0;
    for (std::int64_t i = 0; i < cols; ++i) squares += x[first + i] * x[first + i];
    const double scale = 1 / std::sqrt(squares / cols + epsilon);
    for (std::int64_t i = 0; i < cols; ++i) y[first + i] = x[first + i] * scale * gain[i];
  }
}

int main(int argc, char** argv) {
  Benchmark norm("rmsnorm", {{32, 1024}, {2048, 4096}}, [](Layout& layout) {
    layout.input<__half>("x", layout.size).range(-4, 4);
    layout.input<__half>("gain", {layout.size[1]}).range(0.5, 1.5);
    layout.output<__half>("y", layout.size).tolerance(1e-6, 1e-3);
  });
  norm.reference = reference;
  norm.add(cuda_variant("naive", [](CudaStream& stream, const Buffers& buffers) {
    const Shape& shape = buffers.shape("x");
    stream.launch(naive, {(shape[0] + 63) / 64, 64}, buffers.data<__half>("x"),
                  buffers.data<__half>("gain"), buffers.data<__half>("y"), shape[0], shape[1]);
  }));
  // This form prepares once, untimed, and returns the launch.
  norm.add(cuda_variant("tuned", [](Setup& setup) -> CudaLaunch {
    const Shape shape = setup.shape("x");
    if (shape[1] % 8 != 0) throw Unavailable("it needs rows of a multiple of 8");
    const auto eights = [&](const char* name) {
      return reinterpret_cast<Eight*>(setup.data<__half>(name));
    };
    return [shape, x = eights("x"), gain = eights("gain"), y = eights("y")](CudaStream& stream) {
      stream.launch(tuned, {shape[0], 32}, x, gain, y, shape[1] / 8);
    };
  }));
  return run_main(argc, argv, {norm});
}
