// The CUDA softmax variants, a file for each kind.
#pragma once

#include <kernelproof/cuda.hpp>

namespace kernelproof::softmax {

CudaLaunch prepare_staged(Setup& setup);
CudaLaunch prepare_fused(Setup& setup);
CudaLaunch prepare_cudnn(Setup& setup);

CudaLaunch prepare_separate(Setup& setup);
CudaLaunch prepare_phased(Setup& setup);
CudaLaunch prepare_dag(Setup& setup);

}  // namespace kernelproof::softmax
