// Three schedules of the tasks in tile_tasks.cuh. With W warps, warp w owns tiles w, w + W and so
// on.
#include <algorithm>

#include "kernels/softmax/cuda/tile_tasks.cuh"
#include "kernels/softmax/cuda/variants.hpp"

namespace kernelproof::softmax {
namespace {

template <bool Traced, int Stage>
__global__ void __launch_bounds__(task_threads) tiles_separate(TileTasks<Traced> tasks) {
  tasks.template run_stage<Stage>();
}

// The grid is cooperative, so every block reaches each barrier.
template <bool Traced>
__global__ void __launch_bounds__(task_threads)
    tiles_phased(TileTasks<Traced> tasks, std::int32_t* barrier, SpinLimit limit) {
  tasks.template run_stage<0>();
  grid_barrier(barrier, limit);
  tasks.template run_stage<1>();
  grid_barrier(barrier, limit);
  tasks.template run_stage<2>();
}

// One kernel is one graph node, where two memsets would be two.
__global__ void __launch_bounds__(task_threads)
    clear_signals(RowSignals signals, std::int64_t rows) {
  const std::int64_t row = std::int64_t{blockIdx.x} * task_threads + threadIdx.x;
  if (row >= rows) return;
  signals.done[row] = 0;
  signals.ready[row] = 0;
}

// In each round a warp runs A on a new tile, and then C on its tile of `lag` rounds before, which
// is still in L2. The warp that finishes a row's last A runs its B. There is no queue.
//
// Only C waits. A row's tiles span at most `lag` rounds, so the A tasks that a C needs lie in its
// own round or before, and every warp of the cooperative grid runs those before it can wait there.
// Lane 0 writes each result and then releases; lane 0 acquires, and __syncwarp passes that on.
template <bool Traced>
__global__ void __launch_bounds__(task_threads)
    tiles_dataflow(TileTasks<Traced> tasks, RowSignals signals, int lag, SpinLimit limit) {
  const TiledRows& data = tasks.data;
  const std::int64_t behind = std::int64_t{lag} * warp_count();
  for (std::int64_t tile = warp_index(); tile - behind < data.tile_count; tile += warp_count()) {
    if (tile < data.tile_count) {
      const std::int32_t row = data.tiles[tile].row;
      const std::int64_t row_tiles = data.tile_offsets[row + 1] - data.tile_offsets[row];
      tasks.run_a(tile);
      std::int32_t before = 0;
      if (lane() == 0) before = add_acquire_release(signals.done + row, 1);
      __syncwarp();
      if (__shfl_sync(whole_warp, before, 0) + 1 == row_tiles) {
        tasks.run_b(row);
        if (lane() == 0) store_release(signals.ready + row, 1);
      }
    }
    if (tile >= behind) {
      const std::int32_t* ready = signals.ready + data.tiles[tile - behind].row;
      if (lane() == 0) wait_until(limit, [&] { return load_acquire(ready) == 1; });
      __syncwarp();
      tasks.run_c(tile - behind);
    }
  }
}

std::int64_t divide_up(std::int64_t amount, std::int64_t by) { return (amount + by - 1) / by; }

Grid warp_per_task(std::int64_t tasks) { return {divide_up(tasks, task_warps), task_threads}; }

Grid persistent_grid(const Setup& setup, int blocks_on_sm) {
  require_cooperative_launch();
  const std::int64_t wanted = divide_up(setup.spec().integer("tiles"), task_warps);
  return {std::min<std::int64_t>(wanted, blocks_on_sm * setup.processors()), task_threads, 0, true};
}

template <bool Traced>
TileTasks<Traced> make_tasks(Setup& setup, int blocks_on_sm, bool persistent) {
  if (setup.spec().integer("tile") != TileTasks<Traced>::Part::capacity) {
    throw Unavailable("its kernels take tiles of 1,024");
  }
  return {bind_tiled_rows(setup), setup.task_records({blocks_on_sm * task_warps, persistent})};
}

template <bool Traced>
CudaLaunch separate(Setup& setup) {
  const int resident = std::max({blocks_per_sm(tiles_separate<Traced, 0>, task_threads),
                                 blocks_per_sm(tiles_separate<Traced, 1>, task_threads),
                                 blocks_per_sm(tiles_separate<Traced, 2>, task_threads)});
  return [tasks = make_tasks<Traced>(setup, resident, false)](CudaStream& stream) {
    stream.launch(tiles_separate<Traced, 0>, warp_per_task(tasks.data.tile_count), tasks);
    stream.launch(tiles_separate<Traced, 1>, warp_per_task(tasks.data.rows.count), tasks);
    stream.launch(tiles_separate<Traced, 2>, warp_per_task(tasks.data.tile_count), tasks);
  };
}

template <bool Traced>
CudaLaunch phased(Setup& setup) {
  const int resident = blocks_per_sm(tiles_phased<Traced>, task_threads);
  auto* barrier = setup.allocate<std::int32_t>("barrier", Role::state, {1});
  return [tasks = make_tasks<Traced>(setup, resident, true),
          grid = persistent_grid(setup, resident), barrier](CudaStream& stream) {
    stream.launch(tiles_phased<Traced>, grid, tasks, barrier, stream.spin_limit());
  };
}

template <bool Traced>
CudaLaunch dag(Setup& setup) {
  // More warps would hide more latency, but two rounds of tiles must fit in L2.
  constexpr int most_blocks_on_sm = 16 / task_warps;
  const int resident = blocks_per_sm(tiles_dataflow<Traced>, task_threads);
  const Grid grid = persistent_grid(setup, std::min(resident, most_blocks_on_sm));
  const auto tile_offsets = setup.constant("tile_offsets").values<std::int64_t>();
  std::int64_t longest = 0;
  for (std::size_t row = 1; row < tile_offsets.size(); ++row) {
    longest = std::max(longest, tile_offsets[row] - tile_offsets[row - 1]);
  }
  const auto lag = static_cast<int>(
      std::max<std::int64_t>(1, divide_up(longest - 1, std::int64_t{grid.blocks.x} * task_warps)));
  return [=, tasks = make_tasks<Traced>(setup, resident, true),
          signals = allocate_signals(setup)](CudaStream& stream) {
    const std::int64_t rows = tasks.data.rows.count;
    stream.launch(clear_signals, {divide_up(rows, task_threads), task_threads}, signals, rows);
    stream.launch(tiles_dataflow<Traced>, grid, tasks, signals, lag, stream.spin_limit());
  };
}

}  // namespace

CudaLaunch prepare_separate(Setup& setup) {
  return setup.traced() ? separate<true>(setup) : separate<false>(setup);
}

CudaLaunch prepare_phased(Setup& setup) {
  return setup.traced() ? phased<true>(setup) : phased<false>(setup);
}

CudaLaunch prepare_dag(Setup& setup) {
  return setup.traced() ? dag<true>(setup) : dag<false>(setup);
}

}  // namespace kernelproof::softmax
