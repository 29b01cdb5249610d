// Kernel launches, by the runtime's API and by the driver's.
#include <cuda.h>

#include <cstdio>
#include <map>
#include <optional>

#include "tests/cuda_model/model.hpp"

namespace cuda_model {
namespace {

struct Kernel {
  Binder binder = nullptr;
  bool loaded = false;
};

std::map<const void*, Kernel> kernels;

std::uint64_t volume(dim3 extent) { return std::uint64_t{extent.x} * extent.y * extent.z; }

// Empty if it has an attribute that the model does not know.
std::optional<LaunchShape> shape_of(const cudaLaunchConfig_t& config) {
  LaunchShape shape{config.gridDim, config.blockDim, config.dynamicSmemBytes};
  for (const cudaLaunchAttribute& attribute : std::span(config.attrs, config.numAttrs)) {
    const cudaLaunchAttributeValue& value = attribute.val;
    if (attribute.id == cudaLaunchAttributeCooperative) {
      shape.cooperative = value.cooperative != 0;
    } else if (attribute.id == cudaLaunchAttributeClusterDimension &&
               value.clusterDim.y * value.clusterDim.z == 1) {
      shape.cluster_blocks = value.clusterDim.x;
    } else if (attribute.id == cudaLaunchAttributeProgrammaticStreamSerialization) {
      shape.starts_early = value.programmaticStreamSerializationAllowed != 0;
    } else {
      return std::nullopt;
    }
  }
  return shape;
}

cudaError_t check_shape(const cudaLaunchConfig_t& config) {
  const std::uint64_t threads = volume(config.blockDim);
  const dim3 grid = config.gridDim;
  if (threads == 0 || threads > max_block_threads || config.blockDim.z > 64 || volume(grid) == 0 ||
      grid.x > INT32_MAX || grid.y > 65535 || grid.z > 65535) {
    return cudaErrorInvalidConfiguration;
  }
  if (config.dynamicSmemBytes > max_shared_bytes) return cudaErrorInvalidValue;
  const std::uint64_t resident = sm_count() * blocks_per_sm(static_cast<int>(threads));
  const std::optional<LaunchShape> shape = shape_of(config);
  if (!shape) return cudaErrorInvalidValue;
  if (shape->cluster_blocks < 1 || shape->cluster_blocks > 8 || grid.x % shape->cluster_blocks != 0)
    return cudaErrorInvalidClusterSize;
  if (has_fault("sm_75") && (shape->cluster_blocks > 1 || shape->starts_early))
    return cudaErrorNotSupported;
  if (shape->cooperative && has_fault("no_cooperative")) return cudaErrorNotSupported;
  if (shape->cooperative && volume(grid) > resident) return cudaErrorCooperativeLaunchTooLarge;
  return cudaSuccess;
}

cudaError_t launch(const cudaLaunchConfig_t& config, const void* entry, void** arguments) {
  const auto found = kernels.find(entry);
  if (found == kernels.end()) return cudaErrorInvalidDeviceFunction;
  if (has_fault("no_code")) return cudaErrorNoKernelImageForDevice;
  if (const cudaError_t result = check_shape(config); result != cudaSuccess) return result;
  // Loading a kernel at its first launch waits for the device, even for a kernel that spins.
  if (!std::exchange(found->second.loaded, true)) finish_all_streams();

  const auto run = [bound = found->second.binder(entry, arguments),
                    shape = shape_of(config).value()] {
    for (const void* address : bound.addresses) touch(address);
    if (std::ranges::none_of(bound.addresses, is_unreachable)) return run_grid(shape, bound.run);
    std::fputs("CUDA host model: a kernel was given a pointer to host or freed memory\n", stderr);
    return cudaErrorIllegalAddress;
  };
  return submit(config.stream, {cudaGraphNodeTypeKernel, run, entry, shape_of(config).value()});
}

}  // namespace

void declare_kernel(const void* kernel, Binder binder) { kernels[kernel].binder = binder; }

}  // namespace cuda_model

using namespace cuda_model;

cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* kernel,
                                void** arguments) {
  return api(__func__, [&] { return launch(*config, kernel, arguments); });
}

cudaError_t cudaOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* /*kernel*/,
                                                          int threads, std::size_t /*shared*/) {
  *blocks = cuda_model::blocks_per_sm(threads);
  return cudaSuccess;
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
  *attributes = {};
  attributes->ptxVersion = has_fault("sm_75") ? 75 : 90;
  return cudaSuccess;
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t* function, const void* kernel) {
  *function = static_cast<cudaFunction_t>(const_cast<void*>(kernel));
  return kernels.contains(kernel) ? cudaSuccess : cudaErrorInvalidDeviceFunction;
}

CUresult cuLaunchKernel(CUfunction function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** arguments, void** /*extra*/) {
  const cudaLaunchConfig_t config{
      {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, stream, nullptr, 0};
  return static_cast<CUresult>(launch(config, function, arguments));
}
