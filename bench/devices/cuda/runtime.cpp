// What <kernelproof/cuda.hpp> needs from the runtime.
#include "bench/devices/cuda/handles.hpp"
#include "core/text/text.hpp"

namespace kernelproof {

std::string cuda::error_text(cudaError_t status) {
  return fmt::format("{} ({})", cudaGetErrorName(status), cudaGetErrorString(status));
}

void cuda_check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  throw std::runtime_error(fmt::format("{} failed with {}", call, cuda::error_text(status)));
}

namespace {

bool has_attribute(cudaDeviceAttr attribute) {
  int index = 0;
  int supported = 0;
  KERNELPROOF_CUDA(cudaGetDevice, &index);
  KERNELPROOF_CUDA(cudaDeviceGetAttribute, &supported, attribute, index);
  return supported != 0;
}

}  // namespace

bool has_cooperative_launch() { return has_attribute(cudaDevAttrCooperativeLaunch); }
bool has_cluster_launch() { return has_attribute(cudaDevAttrClusterLaunch); }

bool has_early_launch() {
  int driver = 0;
  KERNELPROOF_CUDA(cudaDriverGetVersion, &driver);
  return driver >= 12030 && CUDART_VERSION >= 12030;
}

void require_cooperative_launch() {
  if (!has_cooperative_launch())
    throw Unavailable("this device does not support cooperative launches");
}

}  // namespace kernelproof
