// Kernel times and refused calls, through CUPTI. A process attaches once and for good: a second
// tracing period miscorrelates graph launches, and the overhead outlives the first anyway.
#pragma once

#include <string>

#include "bench/devices/device.hpp"

namespace kernelproof::cuda {

/// `synchronize` must wait for the whole device. Throws Unavailable with the reason.
Profiler attach_cupti(const std::function<void()>& synchronize, std::string& version);

}  // namespace kernelproof::cuda
