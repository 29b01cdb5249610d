// The three tasks of tiled softmax. A whole warp runs each one, and all schedules call these same
// functions, so all give the same bits. A task's results are written by its lane 0.
#pragma once

#include <kernelproof/cuda_tasks.cuh>

#include "kernels/softmax/buffers.hpp"
#include "kernels/softmax/cuda/fragment.cuh"

namespace kernelproof::softmax {

inline constexpr int task_warps = 4;  ///< In a block.
inline constexpr int task_threads = task_warps * warp_size;

__device__ __forceinline__ int lane() { return static_cast<int>(threadIdx.x % warp_size); }
__device__ __forceinline__ int warp_count() { return static_cast<int>(gridDim.x * task_warps); }
__device__ __forceinline__ int warp_index() {
  return static_cast<int>(blockIdx.x * task_warps + threadIdx.x / warp_size);
}

template <bool Traced>
struct TileTasks {
  using Part = Fragment<float, warp_size, 32>;

  /// A tile's input, which no task writes, and which may therefore be fetched ahead.
  struct Fetched {
    std::int64_t index;
    std::int32_t row;
    Part part;
  };

  /// A tile past either end is empty.
  __device__ __forceinline__ Fetched fetch(std::int64_t index) const {
    uint4 tile = {};  // A Tile: its first element in two words, its size and its row.
    if (index >= 0 && index < data.tile_count)
      tile = __ldg(reinterpret_cast<const uint4*>(data.tiles) + index);
    Fetched fetched{index, static_cast<std::int32_t>(tile.w),
                    Part(lane(), std::int64_t{tile.y} << 32 | tile.x, tile.z)};
    fetched.part.template load<Access::read_only>(data.rows.input, -INFINITY);
    return fetched;
  }

  __device__ __forceinline__ void run_a(Fetched tile) const {
    const std::int64_t start_ns = begin();
    auto& [index, row, part] = tile;
    const float max = fold_lanes<warp_size>(part.fold(Larger{}), Larger{});
    part.exponentiate(finite_or_zero(max));
    const float sum = fold_lanes<warp_size>(part.fold(Added{}), Added{});
    if (lane() == 0) {
      data.tile_max[index] = max;
      data.tile_sum[index] = sum;
    }
    end(index, {0, row, static_cast<std::int32_t>(index)}, start_ns);
  }

  // Lane i takes the row's tiles i, i + 32 and so on, whatever the order in which they finished.
  __device__ __forceinline__ void run_b(std::int64_t row) const {
    const std::int64_t start_ns = begin();
    const std::int64_t first = data.tile_offsets[row] + lane();
    const std::int64_t last = data.tile_offsets[row + 1];
    float max = -INFINITY;
    for (std::int64_t i = first; i < last; i += warp_size) max = fmaxf(max, data.tile_max[i]);
    max = fold_lanes<warp_size>(max, Larger{});
    double own_sum = 0;
    for (std::int64_t i = first; i < last; i += warp_size) {
      own_sum += data.tile_sum[i] * __expf(data.tile_max[i] - max);
    }
    const float sum = fold_lanes<warp_size>(static_cast<float>(own_sum), Added{});
    if (lane() == 0) {
      data.row_max[row] = max;
      data.row_sum[row] = sum;
    }
    end(data.tile_count + row, {1, static_cast<std::int32_t>(row), -1}, start_ns);
  }

  __device__ __forceinline__ void run_c(Fetched tile) const {
    const std::int64_t start_ns = begin();
    auto& [index, row, part] = tile;
    part.exponentiate(data.row_max[row]);
    part.scale(1 / data.row_sum[row]);
    part.template store<Access::last_use>(data.rows.output);
    end(data.tile_count + data.rows.count + index, {2, row, static_cast<std::int32_t>(index)},
        start_ns);
  }

  /// This warp's share of a whole stage.
  template <int Stage>
  __device__ __forceinline__ void run_stage() const {
    const std::int64_t tasks = Stage == 1 ? data.rows.count : data.tile_count;
    for (std::int64_t index = warp_index(); index < tasks; index += warp_count()) {
      if constexpr (Stage == 0) run_a(fetch(index));
      if constexpr (Stage == 1) run_b(index);
      if constexpr (Stage == 2) run_c(fetch(index));
    }
  }

  TiledRows data;
  TaskRecord* records;

 private:
  __device__ __forceinline__ std::int64_t begin() const { return Traced ? global_time_ns() : 0; }

  __device__ __forceinline__ void end(std::int64_t id, Task task, std::int64_t start_ns) const {
    if constexpr (Traced) {
      __syncwarp();
      if (lane() == 0) record_task(records, id, task, warp_index(), start_ns);
    }
  }
};

}  // namespace kernelproof::softmax
