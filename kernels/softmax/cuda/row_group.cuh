// How the kernels of `staged` and `fused` share out rows: `Threads` threads own one. Up to a warp,
// a block holds several such groups; above that, it is one.
#pragma once

#include "kernels/softmax/buffers.hpp"
#include "kernels/softmax/cuda/fragment.cuh"

namespace kernelproof::softmax {

template <int Threads>
struct RowGroup {
  static constexpr int block_threads = Threads <= warp_size ? 128 : Threads;
  static constexpr int rows_per_block = block_threads / Threads;

  static Grid grid(std::int64_t rows) {
    return {(rows + rows_per_block - 1) / rows_per_block, block_threads};
  }

  /// A group past the last row gets an empty one, since its warp needs it for the shuffles.
  template <class T>
  __device__ __forceinline__ explicit RowGroup(const RowsOf<T>& rows, unsigned blocks_to_a_row = 1)
      : thread(static_cast<int>(threadIdx.x % Threads)),
        row(std::int64_t{blockIdx.x / blocks_to_a_row} * rows_per_block + threadIdx.x / Threads) {
    if (row >= rows.count) return;
    first = rows.cols > 0 ? row * rows.cols : rows.offsets[row];
    size = rows.cols > 0 ? rows.cols : rows.offsets[row + 1] - first;
  }

  /// Over the group, whose threads all get the same bits. Each kind of fold has shared memory of
  /// its own and is used once in a kernel, so one barrier is enough.
  template <class Fold>
  __device__ __forceinline__ float fold(float value, Fold with) const {
    if constexpr (Threads <= warp_size) {
      return fold_lanes<Threads>(value, with);
    } else {
      constexpr int warps = Threads / warp_size;
      __shared__ float by_warp[warps];
      value = fold_lanes<warp_size>(value, with);
      if (thread % warp_size == 0) by_warp[thread / warp_size] = value;
      __syncthreads();
      return fold_lanes<warps>(by_warp[thread % warps], with);
    }
  }

  int thread;
  std::int64_t row;
  std::int64_t first = 0;
  std::int64_t size = 0;
};

}  // namespace kernelproof::softmax
