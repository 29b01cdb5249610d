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

void require_cooperative_launch() {
  int index = 0;
  int supported = 0;
  KERNELPROOF_CUDA(cudaGetDevice, &index);
  KERNELPROOF_CUDA(cudaDeviceGetAttribute, &supported, cudaDevAttrCooperativeLaunch, index);
  if (supported == 0) throw Unavailable("this device does not support cooperative launches");
}

}  // namespace kernelproof
