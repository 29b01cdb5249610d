// Q4_K and Q6_K on CUDA.
#pragma once

#include <kernelproof/cuda.hpp>

namespace kernelproof::quant {

CudaLaunch cuda_q4_k(Setup& setup);
CudaLaunch cuda_q6_k(Setup& setup);

}  // namespace kernelproof::quant
