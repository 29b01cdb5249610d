// The encoder on the CPU.
#pragma once

#include <algorithm>

#include <kernelproof/cpu.hpp>

#include "kernels/encoder/network.hpp"

namespace kernelproof::encoder {

/// How an utterance's length passes through the network, which is where batching goes wrong.
struct Masking {
  /// After one stride-2 convolution.
  std::int64_t (*subsampled)(std::int64_t length) = [](std::int64_t length) {
    return (length + 1) / 2;
  };
  /// The keys that its queries see, of the batch's `steps`.
  std::int64_t (*visible)(std::int64_t length, std::int64_t steps) =
      [](std::int64_t length, std::int64_t steps) { return std::min(length, steps); };
};

CpuLaunch prepare_encoder(Setup& setup, Attention attention, Masking masking = {});

}  // namespace kernelproof::encoder
