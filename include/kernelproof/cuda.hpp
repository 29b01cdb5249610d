// Variants for the CUDA backend. A launch function enqueues its work on the stream that it is
// given, or on one that forks from it and is joined again: with `launch`, with <<<>>>, or through a
// library. Anything else escapes the graph.
#pragma once

#include <cuda_runtime.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <utility>
#include <vector>

#include <kernelproof/cuda_intrinsics.cuh>
#include <kernelproof/variant.hpp>

struct __half;
struct __nv_bfloat16;
struct __nv_fp8_e4m3;
struct __nv_fp8_e5m2;

namespace kernelproof {

// clang-format off
template <> struct DTypeOf<__half> : DTypeConstant<DType::f16> {};
template <> struct DTypeOf<__nv_bfloat16> : DTypeConstant<DType::bf16> {};
template <> struct DTypeOf<__nv_fp8_e4m3> : DTypeConstant<DType::f8e4m3> {};
template <> struct DTypeOf<__nv_fp8_e5m2> : DTypeConstant<DType::f8e5m2> {};
// clang-format on

/// Throws, naming `call` and the error, unless the status is success. That fails the variant.
void cuda_check(cudaError_t status, const char* call);

struct Grid {
  dim3 blocks;
  dim3 threads;
  std::size_t shared_bytes = 0;
  bool cooperative = false;  ///< All blocks run at once, so they may wait for each other.
  // These two need code for sm_90: see code_architecture.
  int cluster_blocks =
      1;  ///< This many neighbours in x run at once, and reach each other's shared memory.
  bool starts_early =
      false;  ///< Before the kernel in front has ended. See wait_for_earlier_kernel.
};

/// What a kernel needs in order to wait with a time limit. See wait_until.
struct SpinLimit {
  std::int32_t* expired;
  std::int64_t timeout_ns;
};

class CudaStream : public StreamOf<CudaStream> {
 public:
  /// A non-blocking stream, which is the same in every call.
  virtual cudaStream_t handle() const = 0;
  operator cudaStream_t() const { return handle(); }  // NOLINT(google-explicit-constructor)
  virtual SpinLimit spin_limit() const = 0;

  template <class... Parameters, class... Arguments>
  void launch(void (*kernel)(Parameters...), const Grid& grid, Arguments&&... arguments) {
    std::array<cudaLaunchAttribute, 3> attributes{};
    unsigned count = 0;
    const auto add = [&](cudaLaunchAttributeID id) -> cudaLaunchAttributeValue& {
      attributes[count].id = id;
      return attributes[count++].val;
    };
    if (grid.cooperative) add(cudaLaunchAttributeCooperative).cooperative = 1;
    if (grid.cluster_blocks > 1)
      add(cudaLaunchAttributeClusterDimension).clusterDim = {
          static_cast<unsigned>(grid.cluster_blocks), 1, 1};
    if (grid.starts_early)
      add(cudaLaunchAttributeProgrammaticStreamSerialization)
          .programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t config{grid.blocks, grid.threads,      grid.shared_bytes,
                                    handle(),    attributes.data(), count};
    cuda_check(cudaLaunchKernelEx(&config, kernel, std::forward<Arguments>(arguments)...),
               "launching a kernel");
  }
};

using CudaLaunch = std::function<void(CudaStream&)>;

/// `code` is a launch function, `void(CudaStream&, const Buffers&)`, or one that prepares once and
/// returns the launch, `CudaLaunch(Setup&)`.
template <class Code>
Variant cuda_variant(std::string name, Code code) {
  return make_variant<CudaStream>(std::move(name), "cuda", std::move(code));
}

/// How many blocks of this kernel fit on one SM at once.
template <class... Parameters>
int blocks_per_sm(void (*kernel)(Parameters...), int threads, std::size_t shared_bytes = 0) {
  int blocks = 0;
  cuda_check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes),
             "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  return blocks;
}

/// What the code that will run was compiled for, such as 90. It may be older than the device.
template <class... Parameters>
int code_architecture(void (*kernel)(Parameters...)) {
  cudaFuncAttributes attributes{};
  cuda_check(cudaFuncGetAttributes(&attributes, kernel), "cudaFuncGetAttributes");
  return attributes.ptxVersion;
}

/// Whether the device can run a cooperative grid, or clusters of blocks.
bool has_cooperative_launch();
bool has_cluster_launch();
/// Whether a graph can hold a launch that starts early, which takes CUDA 12.3.
bool has_early_launch();
/// Throws Unavailable if the device cannot run a cooperative grid.
void require_cooperative_launch();

/// Where NVIDIA's libraries may lie beyond the loader's own path, for SharedLibrary: the folders in
/// KERNELPROOF_LIBRARY_PATH, CUDA toolkits, and pip's `nvidia` packages.
std::vector<std::string> cuda_library_folders();

}  // namespace kernelproof
