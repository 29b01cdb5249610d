// The CUDA softmax variants, a file for each kind.
#pragma once

#include <kernelproof/cuda.hpp>

namespace kernelproof::softmax {

CudaLaunch prepare_staged(Setup& setup);
CudaLaunch prepare_fused(Setup& setup);
CudaLaunch prepare_cudnn(Setup& setup);

/// `fused` for wide rows that are too few to fill the device. Empty if they are not such rows.
CudaLaunch split_few_rows(Setup& setup);
/// `fused` for rows that no block can hold.
CudaLaunch past_one_block(Setup& setup);

CudaLaunch prepare_separate(Setup& setup);
CudaLaunch prepare_phased(Setup& setup);
CudaLaunch prepare_dag(Setup& setup);

}  // namespace kernelproof::softmax
