// Finds the GPUs, and says what to do about those that cannot be used.
#include "bench/devices/backends.hpp"
#include "bench/devices/cuda/handles.hpp"
#include "bench/devices/cuda/service_kernels.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

std::string version_text(int version) {
  return fmt::format("{}.{}", version / 1000, version % 1000 / 10);
}

int driver_version() {
  int version = 0;
  cudaDriverGetVersion(&version);
  return version;
}

Obstacle why_no_device(cudaError_t status) {
  if (status == cudaSuccess || status == cudaErrorNoDevice) {
    return {"the driver sees no GPU",
            "check nvidia-smi and CUDA_VISIBLE_DEVICES, or use --device cpu"};
  }
  if (status == cudaErrorStubLibrary || driver_version() == 0) {
    return {"no NVIDIA driver", "install one, give a container --gpus all, or use --device cpu"};
  }
  if (status == cudaErrorInsufficientDriver) {
    return {"the driver is too old",
            fmt::format("it supports CUDA {0}, but this binary needs {1}. Update the driver, or "
                        "rebuild with CUDA {0}",
                        version_text(driver_version()), CUDART_VERSION / 1000)};
  }
  return {"CUDA does not start: " + cuda::error_text(status), "check nvidia-smi"};
}

Obstacle why_unusable(cudaError_t status, const cudaDeviceProp& properties) {
  if (status == cudaErrorNoKernelImageForDevice || status == cudaErrorInvalidDeviceFunction ||
      status == cudaErrorUnsupportedPtxVersion) {
    return {
        fmt::format("this binary has no code for the {}", properties.name),
        fmt::format("rebuild with -DCMAKE_CUDA_ARCHITECTURES={}{}, and a toolkit that supports it",
                    properties.major, properties.minor)};
  }
  return {fmt::format("the {} cannot be used: {}", properties.name, cuda::error_text(status)),
          "see with nvidia-smi whether other programs hold it or its memory, or choose another "
          "with --device cuda:N"};
}

struct UnusableGpu : ResourceError {
  explicit UnusableGpu(const Obstacle& why) : ResourceError(why.text()), obstacle(why) {}
  Obstacle obstacle;
};

cudaError_t read_facts(cuda::DeviceFacts& facts) {
  void* memory = nullptr;
  const cudaError_t allocated = cudaHostAlloc(&memory, sizeof(facts), cudaHostAllocMapped);
  if (allocated != cudaSuccess) return allocated;
  const cuda::Mapped<cuda::DeviceFacts> mapped(new (memory) cuda::DeviceFacts{});
  const cudaError_t status = cuda::measure_facts(mapped.get());
  facts = *mapped;
  return status;
}

}  // namespace

DeviceInfo select_cuda_device(int index) {
  cudaDeviceProp properties{};
  KERNELPROOF_CUDA(cudaGetDeviceProperties, &properties, index);
  cuda::DeviceFacts facts{};
  cudaError_t status = cudaSetDevice(index);
  // Or the runtime may sleep in a synchronisation, which would show in every host time.
  if (status == cudaSuccess) status = cudaSetDeviceFlags(cudaDeviceScheduleSpin);
  if (status == cudaSuccess) status = read_facts(facts);
  if (status != cudaSuccess) {
    cudaGetLastError();
    throw UnusableGpu(why_unusable(status, properties));
  }
  DeviceInfo info;
  info.backend = "cuda";
  info.index = index;
  info.name = properties.name;
  info.simulated = cuda::kernels_are_simulated();
  info.sms = properties.multiProcessorCount;
  info.sm_id_limit = facts.sm_id_limit;
  info.cache_bytes = properties.l2CacheSize;
  info.memory_bytes = static_cast<std::int64_t>(properties.totalGlobalMem);
  info.details = {{"compute_capability", fmt::format("{}.{}", properties.major, properties.minor)},
                  {"driver", version_text(driver_version())},
                  {"runtime", version_text(CUDART_VERSION)},
                  {"timer_tick_ns", std::to_string(facts.timer_tick_ns)}};
  return info;
}

int cuda_device_of(const void* address) {
  cudaPointerAttributes attributes{};
  const cudaError_t status = cudaPointerGetAttributes(&attributes, address);
  if (status != cudaSuccess) throw ResourceError(why_no_device(status).text());
  if (attributes.type == cudaMemoryTypeUnregistered)
    throw InputError("an array has the CUDA array interface, but CUDA does not know its memory");
  return attributes.device;
}

BackendReport probe_cuda(int /*threads*/) {
  BackendReport report{"cuda", {}, {}};
  int count = 0;  // A failure leaves it unwritten.
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status != cudaSuccess || count == 0) return {"cuda", {}, {why_no_device(status)}};
  for (int index = 0; index < count; ++index) {
    try {
      report.devices.push_back(select_cuda_device(index));
    } catch (const UnusableGpu& error) {
      report.obstacles.push_back(error.obstacle);
    }
  }
  return report;
}

}  // namespace kernelproof
