// The built-in workloads other than softmax. docs/window.md and docs/gates.md name their buffers.
#pragma once

#include <vector>

#include <kernelproof/softmax.hpp>

namespace kernelproof {

/// `window-<width>x<height>`: eleven fp16 window-attention layers, on CUDA and Vulkan.
Workload window_layers();

/// All that the `kernelproof` command has.
std::vector<Workload> built_in_workloads();

}  // namespace kernelproof
