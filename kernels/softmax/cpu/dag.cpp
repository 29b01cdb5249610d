// Three schedules of the same three task functions, so that all give the same bits. A worker owns
// a run of consecutive tiles, and does both their A and their C tasks. Where the exponentials of A
// can stay in the cache until C, every schedule keeps them. Otherwise C computes them again.
#include <algorithm>
#include <array>
#include <atomic>
#include <optional>

#include "kernels/common/cpu/softmax_math.hpp"
#include "kernels/softmax/buffers.hpp"
#include "kernels/softmax/cpu/variants.hpp"

namespace kernelproof::softmax {
namespace {

constexpr std::int64_t most_kept_tiles = 64;  // Their terms fit in a core's own cache.

// The counters of the `dag` variant, which it zeroes in every call.
struct RowSignals {
  std::int32_t* done;   // Finished A tasks.
  std::int32_t* ready;  // 1 once the B task has finished.
};

// Consecutive tiles, and where their exponentials are kept; null for nowhere.
struct Stretch {
  Range tiles;
  float* terms = nullptr;
};

template <bool Traced>
class Tasks {
 public:
  Tasks(Setup& setup, bool persistent)
      : data_(bind_tiled_rows(setup)),
        records_(setup.task_records({.tasks_per_sm = 1, .persistent = persistent})),
        factors_(setup.allocate<float>("tile_factors", Role::scratch, {data_.tile_count})),
        fits_in_cache_(setup.spec().bytes < setup.cache_bytes()),
        write_tile_(should_write_past_cache(setup) ? math_->write_tile_past_cache
                                                   : math_->write_tile) {}

  const TiledRows& data() const { return data_; }
  int workers() const { return useful_workers(data_.rows.elements, data_.tile_count); }

  /// These two do up to `most` tasks, and take them off the stretch.
  void run_a(const Worker& worker, Stretch& left, std::int64_t most = INT64_MAX) const {
    take(left, most, [&](std::int64_t index, const Tile& tile) {
      const auto scope = record(worker, index, {0, tile.row, static_cast<std::int32_t>(index)});
      const Moments moments =
          math_->tile_moments(data_.rows.input + tile.first, tile.size, left.terms);
      data_.tile_max[index] = moments.max;
      data_.tile_sum[index] = moments.sum;
    });
  }

  void run_c(const Worker& worker, Stretch& left, std::int64_t most = INT64_MAX) const {
    take(left, most, [&](std::int64_t index, const Tile& tile) {
      const auto scope = record(worker, data_.tile_count + data_.rows.count + index,
                                {2, tile.row, static_cast<std::int32_t>(index)});
      write_tile_(data_.rows.input + tile.first, left.terms, data_.rows.output + tile.first,
                  tile.size, {data_.tile_max[index], factors_[index]});
    });
  }

  void run_b(const Worker& worker, Range rows) const {
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      const auto scope =
          record(worker, data_.tile_count + row, {1, static_cast<std::int32_t>(row), -1});
      const std::int64_t first = data_.tile_offsets[row];
      const Moments moments =
          math_->merge_moments(data_.tile_max + first, data_.tile_sum + first,
                               data_.tile_offsets[row + 1] - first, factors_ + first);
      data_.row_max[row] = moments.max;
      data_.row_sum[row] = moments.sum;
    }
  }

  /// This worker's share of a whole stage.
  void run_stage(const Worker& worker, int stage) const {
    Stretch own = stretch_of(worker.share(data_.tile_count));
    if (stage == 0) run_a(worker, own);
    if (stage == 1) run_b(worker, worker.share(data_.rows.count));
    if (stage == 2) run_c(worker, own);
    if (stage == 2) flush();
  }

  /// If the whole case fits in the cache, the terms are kept in the output.
  Stretch stretch_of(Range tiles) const {
    if (!fits_in_cache_ || tiles.begin == tiles.end) return {tiles};
    return {tiles, data_.rows.output + data_.tiles[tiles.begin].first};
  }

  /// After a worker's last C task.
  void flush() const { math_->flush(); }

 private:
  template <class Work>
  void take(Stretch& left, std::int64_t most, const Work& work) const {
    for (; left.tiles.begin < left.tiles.end && most > 0; ++left.tiles.begin, --most) {
      const Tile tile = data_.tiles[left.tiles.begin];
      work(left.tiles.begin, tile);
      if (left.terms != nullptr) left.terms += tile.size;
    }
  }

  std::optional<CpuTaskScope> record(const Worker& worker, std::int64_t id, Task task) const {
    if constexpr (Traced) return std::make_optional<CpuTaskScope>(records_, id, task, worker);
    return std::nullopt;
  }

  TiledRows data_;
  TaskRecord* records_;
  float* factors_;
  bool fits_in_cache_;
  const VectorMath* math_ = &vector_math();
  VectorMath::Write write_tile_;
};

template <bool Traced>
CpuLaunch separate(Setup& setup) {
  return [tasks = Tasks<Traced>(setup, false)](CpuStream& stream) {
    for (const int stage : {0, 1, 2}) {
      stream.launch(tasks.workers(), [=](const Worker& worker) { tasks.run_stage(worker, stage); });
    }
  };
}

template <bool Traced>
CpuLaunch phased(Setup& setup) {
  return [tasks = Tasks<Traced>(setup, true)](CpuStream& stream) {
    stream.launch(tasks.workers(), [=](const Worker& worker) {
      tasks.run_stage(worker, 0);
      worker.barrier();
      tasks.run_stage(worker, 1);
      worker.barrier();
      tasks.run_stage(worker, 2);
    });
  };
}

// A worker goes through its tiles row by row. Whoever finishes a row's last A task does its B task.
// Its own C tasks then take turns with the next row's A tasks, so that the writes of one overlap
// with the arithmetic of the other; each frees the room that the next A task's terms take. Only a
// worker's first and last row can be shared; if one is not complete, its C tasks are put off until
// all of the worker's A tasks are done. No worker waits while it has an A task left, so no wait
// lasts for ever.
template <bool Traced>
void run_dataflow(const Tasks<Traced>& tasks, RowSignals signals, float* row_terms,
                  const Worker& worker) {
  const TiledRows& data = tasks.data();
  const Range share = worker.share(data.tile_count);
  std::array<Stretch, 2> put_off{};
  Stretch due;
  for (Range tiles{share.begin, 0}; tiles.begin < share.end; tiles.begin = tiles.end) {
    const std::int64_t row = data.tiles[tiles.begin].row;
    tiles.end = std::min(share.end, data.tile_offsets[row + 1]);
    const auto mine = static_cast<std::int32_t>(tiles.end - tiles.begin);
    const std::int64_t all = data.tile_offsets[row + 1] - data.tile_offsets[row];
    Stretch own = tasks.stretch_of(tiles);
    if (own.terms == nullptr && mine == all && all <= most_kept_tiles) own.terms = row_terms;
    for (Stretch left = own; left.tiles.begin < tiles.end; tasks.run_a(worker, left, 1))
      tasks.run_c(worker, due, 1);
    tasks.run_c(worker, due);
    // An atomic addition would wait for the writes past the cache, so only a shared row gets one.
    if (mine == all) signals.done[row] += mine;
    if (mine == all ||
        std::atomic_ref(signals.done[row]).fetch_add(mine, std::memory_order_acq_rel) + mine ==
            all) {
      tasks.run_b(worker, {row, row + 1});
      std::atomic_ref(signals.ready[row]).store(1, std::memory_order_release);
      due = own;
    } else {
      put_off[tiles.begin == share.begin ? 0 : 1] = own;
    }
  }
  tasks.run_c(worker, due);
  for (Stretch& late : put_off) {
    if (late.tiles.begin == late.tiles.end) continue;
    wait_for_flag(signals.ready[data.tiles[late.tiles.begin].row]);
    tasks.run_c(worker, late);
  }
  tasks.flush();
}

template <bool Traced>
CpuLaunch dag(Setup& setup) {
  const Tasks<Traced> tasks(setup, true);
  const Shape by_row = {tasks.data().rows.count};
  const RowSignals signals{setup.allocate<std::int32_t>("done", Role::output, by_row),
                           setup.allocate<std::int32_t>("ready", Role::scratch, by_row)};
  const int workers = std::min(tasks.workers(), setup.processors());
  // The padding keeps one core's prefetcher off another's terms.
  const std::int64_t pitch = (most_kept_tiles + 1) * setup.spec().integer("tile");
  auto* terms = setup.allocate<float>("terms", Role::scratch, {workers, pitch});
  return [=](CpuStream& stream) {
    stream.launch(1, [signals, rows = tasks.data().rows.count](const Worker&) {
      std::fill_n(signals.done, rows, 0);
      std::fill_n(signals.ready, rows, 0);
    });
    stream.launch(workers, [=](const Worker& worker) {
      run_dataflow(tasks, signals, terms + worker.index() * pitch, worker);
    });
  };
}

}  // namespace

std::vector<Variant> cpu_dag_variants() {
  const auto variant = [](const char* name, auto timed, auto traced) {
    return cpu_variant(name,
                       [=](Setup& setup) { return (setup.traced() ? traced : timed)(setup); });
  };
  return {variant("separate", &separate<false>, &separate<true>),
          variant("phased", &phased<false>, &phased<true>),
          variant("dag", &dag<false>, &dag<true>)};
}

}  // namespace kernelproof::softmax
