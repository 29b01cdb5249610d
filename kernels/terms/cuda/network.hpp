// The split-precision network on CUDA's tensor cores.
#pragma once

#include <kernelproof/cuda.hpp>

#include "kernels/terms/layers.hpp"

namespace kernelproof::terms {

CudaLaunch cuda_network(Setup& setup, const std::vector<Layer>& layers, Form form);

}  // namespace kernelproof::terms
