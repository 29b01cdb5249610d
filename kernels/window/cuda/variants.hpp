// The window network's variants for CUDA.
#pragma once

#include <kernelproof/cuda.hpp>

#include "kernels/window/network.hpp"

namespace kernelproof::window {

CudaLaunch cuda_staged(Setup& setup, const Network& network);
CudaLaunch cuda_fused(Setup& setup, const Network& network);

}  // namespace kernelproof::window
