// The Vulkan backend.
#pragma once

#include <memory>

#include "bench/devices/backends.hpp"

namespace kernelproof {

/// Hardware comes before any software device.
BackendReport probe_vulkan(int threads);
std::unique_ptr<Device> open_vulkan(int index, int threads);

}  // namespace kernelproof
