// The encoder on CUDA.
#pragma once

#include <kernelproof/cuda.hpp>

#include "kernels/encoder/network.hpp"

namespace kernelproof::encoder {

CudaLaunch cuda_encoder(Setup& setup, Attention attention);

/// One block's self-attention over a batch. `qkv` has rows of 3 * width.
struct AttentionBuffers {
  const float* qkv;
  const std::int32_t* lengths;
  float* scores;  ///< steps x steps for each head of each utterance; null for `flash`.
  float* mixed;
  std::int64_t count;
  int steps;
};
void enqueue_attention(CudaStream& stream, const AttentionBuffers& buffers);

}  // namespace kernelproof::encoder
