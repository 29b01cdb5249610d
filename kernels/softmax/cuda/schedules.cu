// Three schedules of the tasks in tile_tasks.cuh. With W warps, warp w owns tiles w, w + W and so
// on.
#include <algorithm>

#include "kernels/softmax/cuda/tile_tasks.cuh"
#include "kernels/softmax/cuda/variants.hpp"

namespace kernelproof::softmax {
namespace {

// A warp has one task. Where it can, a kernel starts while the one before it ends, and C fetches
// its input meanwhile.
template <bool Traced, int Stage>
__global__ void __launch_bounds__(task_threads) tiles_separate(TileTasks<Traced> tasks) {
  let_next_kernel_start();
  const std::int64_t index = warp_index();
  if constexpr (Stage == 1) {
    wait_for_earlier_kernel();
    if (index < tasks.data.rows.count) tasks.run_b(index);
  } else {
    const auto tile = tasks.fetch(index);
    if constexpr (Stage == 2) wait_for_earlier_kernel();
    if (index < tasks.data.tile_count) Stage == 0 ? tasks.run_a(tile) : tasks.run_c(tile);
  }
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

// Nothing is cleared between calls. Each has a number, its epoch, and all counts wrap around.
struct Signals {
  std::int32_t* epochs;    // The last call's, in a word for each warp.
  std::int32_t* arrivals;  // A row's finished A tasks, in all calls.
  std::int32_t* ready;     // The epoch of a row's last B task.
  std::int32_t* done;      // The output: a row's finished A tasks in this call.
};

// More warps would hide more latency, but three rounds of tiles must fit in L2.
constexpr int dataflow_blocks_on_sm = 16 / task_warps;

// In each round a warp runs A on a new tile, and then C on its tile of `lag` rounds before, which
// is still in L2. The warp that finishes a row's last A runs its B. It fetches both the
// next A's tile and this C's before it waits. There is no queue.
//
// Only C waits. A row's tiles span at most `lag` rounds, so the A tasks that a C needs lie in its
// own round or before, and every warp of the cooperative grid runs those before it can wait there.
// Lane 0 writes each result and then releases; lane 0 acquires, and __syncwarp passes that on.
template <bool Traced>
__global__ void __launch_bounds__(task_threads, dataflow_blocks_on_sm)
    tiles_dataflow(TileTasks<Traced> tasks, Signals signals, int lag, SpinLimit limit) {
  const TiledRows& data = tasks.data;
  const std::int64_t behind = std::int64_t{lag} * warp_count();
  const auto earlier_calls = static_cast<unsigned>(signals.epochs[warp_index()]);
  const auto epoch = static_cast<std::int32_t>(earlier_calls + 1);
  auto fresh = tasks.fetch(warp_index());
  for (std::int64_t tile = warp_index(); tile - behind < data.tile_count; tile += warp_count()) {
    if (tile < data.tile_count) {
      const std::int32_t row = fresh.row;
      const auto row_tiles =
          static_cast<unsigned>(data.tile_offsets[row + 1] - data.tile_offsets[row]);
      tasks.run_a(fresh);
      unsigned done = 0;
      if (lane() == 0)
        done = add_acquire_release(signals.arrivals + row, 1) + 1U - earlier_calls * row_tiles;
      __syncwarp();
      if (__shfl_sync(whole_warp, done, 0) == row_tiles) {
        tasks.run_b(row);
        if (lane() == 0) signals.done[row] = static_cast<std::int32_t>(done);
        if (lane() == 0) store_release(signals.ready + row, epoch);
      }
    }
    const auto old = tasks.fetch(tile - behind);
    fresh = tasks.fetch(tile + warp_count());
    if (tile >= behind) {
      if (lane() == 0)
        wait_until(limit, [&] { return load_acquire(signals.ready + old.row) == epoch; });
      __syncwarp();
      tasks.run_c(old);
    }
  }
  __syncwarp();
  if (lane() == 0) signals.epochs[warp_index()] = epoch;
}

std::int64_t divide_up(std::int64_t amount, std::int64_t by) { return (amount + by - 1) / by; }

Grid warp_per_task(std::int64_t tasks, bool early) {
  return {.blocks = divide_up(tasks, task_warps), .threads = task_threads, .starts_early = early};
}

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
  const bool early = code_architecture(tiles_separate<Traced, 1>) >= 90 && has_early_launch();
  return [tasks = make_tasks<Traced>(setup, resident, false), early](CudaStream& stream) {
    stream.launch(tiles_separate<Traced, 0>, warp_per_task(tasks.data.tile_count, false), tasks);
    stream.launch(tiles_separate<Traced, 1>, warp_per_task(tasks.data.rows.count, early), tasks);
    stream.launch(tiles_separate<Traced, 2>, warp_per_task(tasks.data.tile_count, early), tasks);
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
  const int resident = blocks_per_sm(tiles_dataflow<Traced>, task_threads);
  const Grid grid = persistent_grid(setup, std::min(resident, dataflow_blocks_on_sm));
  const auto tile_offsets = setup.constant("tile_offsets").values<std::int64_t>();
  std::int64_t longest = 0;
  for (std::size_t row = 1; row < tile_offsets.size(); ++row) {
    longest = std::max(longest, tile_offsets[row] - tile_offsets[row - 1]);
  }
  const auto lag = static_cast<int>(
      std::max<std::int64_t>(1, divide_up(longest - 1, std::int64_t{grid.blocks.x} * task_warps)));
  const Shape by_row = {setup.spec().integer("rows")};
  const Signals signals{
      setup.allocate<std::int32_t>("epochs", Role::state, {grid.blocks.x, task_warps}),
      setup.allocate<std::int32_t>("arrivals", Role::state, by_row),
      setup.allocate<std::int32_t>("ready", Role::state, by_row),
      setup.allocate<std::int32_t>("done", Role::output, by_row)};
  return [=, tasks = make_tasks<Traced>(setup, resident, true)](CudaStream& stream) {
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
