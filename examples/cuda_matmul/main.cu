// A float32 matrix product of one's own, against cuBLAS if the build has found it.
#include <kernelproof/cuda.hpp>
#include <kernelproof/kernelproof.hpp>
#ifdef HAS_CUBLAS
#include <cublas_v2.h>
#endif
using namespace kernelproof;

constexpr int tile = 64;
constexpr int depth = 16;

// c = a b. A block of 16 x 16 threads owns a tile of c, and a thread 4 x 4 of it.
__global__ void __launch_bounds__(256) tiled(const float* a, const float* b, float* c, int n) {
  float* left = dynamic_shared<float>();  // tile x depth of a, and depth x tile of b.
  float* right = left + tile * depth;
  const int row = blockIdx.y * tile, col = blockIdx.x * tile;
  const int x = threadIdx.x % 16, y = threadIdx.x / 16;
  float sums[4][4] = {};
  for (int first = 0; first < n; first += depth) {
    for (int i = threadIdx.x; i < tile * depth; i += 256) {
      left[i] = a[std::int64_t{row + i / depth} * n + first + i % depth];
      right[i] = b[std::int64_t{first + i / tile} * n + col + i % tile];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      for (int i = 0; i < 4; ++i) {
        for (int j = 0; j < 4; ++j)
          sums[i][j] = fmaf(left[(4 * y + i) * depth + k], right[k * tile + 4 * x + j], sums[i][j]);
      }
    }
    __syncthreads();
  }
  for (int i = 0; i < 16; ++i)
    c[std::int64_t{row + 4 * y + i / 4} * n + col + 4 * x + i % 4] = sums[i / 4][i % 4];
}

CudaLaunch own_product(Setup& setup) {
  const int n = setup.shape("c")[0];
  if (n % tile != 0) throw Unavailable("it needs a multiple of 64");
  return [&setup, n](CudaStream& stream) {
    stream.launch(tiled, {dim3(n / tile, n / tile), 256, 2 * tile * depth * sizeof(float)},
                  setup.data<float>("a"), setup.data<float>("b"), setup.data<float>("c"), n);
  };
}

#ifdef HAS_CUBLAS
void check(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS) throw std::runtime_error(cublasGetStatusName(status));
}

// A capture allows no allocation, so the handle and the workspace are made beforehand. The
// workspace is state, since scratch would be poisoned before each call, which cools the cache.
CudaLaunch cublas_product(Setup& setup) {
  constexpr std::int64_t bytes = 32 << 20;  // What NVIDIA advises for Hopper.
  void* workspace = setup.allocate<std::uint8_t>("workspace", Role::state, {bytes});
  cublasHandle_t made = nullptr;
  check(cublasCreate(&made));
  const std::shared_ptr<cublasContext> handle(made, cublasDestroy);
  int version = 0;
  check(cublasGetVersion(made, &version));
  setup.note_library("cublas", std::to_string(version));
  return [&setup, handle, workspace,
          n = static_cast<int>(setup.shape("c")[0])](CudaStream& stream) {
    check(cublasSetStream(handle.get(), stream));
    check(cublasSetWorkspace(handle.get(), workspace, bytes));  // Setting the stream forgets it.
    const float one = 1, zero = 0;
    // cuBLAS reads by columns, so it is asked for the transpose of c.
    check(cublasSgemm(handle.get(), CUBLAS_OP_N, CUBLAS_OP_N, n, n, n, &one, setup.data<float>("b"),
                      n, setup.data<float>("a"), n, &zero, setup.data<float>("c"), n));
  };
}
#endif

int main(int argc, char** argv) {
  Benchmark matmul("matmul", {256, 1024}, [](Layout& layout) {
    const std::int64_t n = layout.size[0];
    layout.input<float>("a", {n, n});
    layout.input<float>("b", {n, n});
    layout.output<float>("c", {n, n});
    layout.flops = 2 * n * n * n;
  });
  matmul.reference = [](Values& values) {
    const double *a = values["a"].begin(), *b = values["b"].begin();
    double* c = values["c"].begin();
    const std::int64_t n = values["c"].shape()[0];
    for (std::int64_t i = 0; i < n; ++i) {
      for (std::int64_t k = 0; k < n; ++k) {
        for (std::int64_t j = 0; j < n; ++j) c[i * n + j] += a[i * n + k] * b[k * n + j];
      }
    }
  };
  matmul.add(cuda_variant("tiled", own_product));
#ifdef HAS_CUBLAS
  matmul.add(cuda_variant("cublas", cublas_product)).vendor = true;
#endif
  return run_main(argc, argv, {matmul});
}
