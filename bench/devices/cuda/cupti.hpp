// The times of a call's work, and refused calls, through CUPTI. A process attaches once and for
// good: a second tracing period miscorrelates graph launches, and the overhead outlives the first
// anyway.
#pragma once

#include <string>

#include "bench/devices/cuda/handles.hpp"
#include "bench/devices/device.hpp"

namespace kernelproof::cuda {

/// `synchronize` must wait for the whole device. Throws Unavailable with the reason.
Profiler attach_cupti(const std::function<void()>& synchronize, std::string& version);

/// What DeviceWork will call this node of a graph; 0 unless CUPTI is attached.
std::uint64_t profiled_node_id(cudaGraphNode_t node);

}  // namespace kernelproof::cuda
