// The CUDA backend.
#pragma once

#include <memory>

#include "bench/devices/backends.hpp"

namespace kernelproof {

BackendReport probe_cuda(int threads);
std::unique_ptr<Device> open_cuda(int index, int threads);

/// Selects a GPU and describes it. Throws ResourceError, with what to do, if it cannot be used.
DeviceInfo select_cuda_device(int index);

}  // namespace kernelproof
