// Turns a variant's launches into a graph.
#pragma once

#include "bench/devices/cuda/handles.hpp"
#include "bench/devices/device.hpp"

namespace kernelproof::cuda {

/// Throws Unavailable if the launches cannot be captured. The stream has then left capture mode.
Graph capture_graph(CudaStream& stream, const Launch& launch);
/// The nodes of a capture that someone else has begun.
GraphRecord captured_so_far(cudaStream_t stream);

}  // namespace kernelproof::cuda
