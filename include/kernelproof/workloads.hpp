// The built-in workloads other than softmax. docs/guides/window.md and docs/reference/workloads.md
// define them.
#pragma once

#include <vector>

#include <kernelproof/softmax.hpp>

namespace kernelproof {

/// `window-<width>x<height>`: eleven fp16 window-attention layers, on CUDA and Vulkan.
Workload window_layers();
/// `terms-<width>x<height>`: split-precision convolutions, separate and stacked, on the CPU and
/// CUDA.
Workload split_precision_terms();
/// `encoder-<batch>x<frames>`: a speech-style encoder that must be batch-invariant, on the CPU and
/// CUDA.
Workload batched_encoder();
/// `dequant-<type>-<rows>x<cols>`: ggml's quantized blocks to float32, on the CPU and CUDA.
Workload dequantization();

/// All that the `kernelproof` command has.
std::vector<Workload> built_in_workloads();

}  // namespace kernelproof
