// The CPU backend. Launches are queued, and run when the stream is synchronised: each in a fork and
// join of its own, or, replayed as a graph, all in one fork with barriers between them.
// Branches run one after the other, in the order of their launches.
#include <algorithm>
#include <cstring>
#include <map>

#include "bench/devices/backends.hpp"
#include "bench/devices/cpu/conditions.hpp"
#include "bench/devices/cpu/memory.hpp"
#include "bench/devices/cpu/topology.hpp"
#include "bench/devices/cpu/worker_pool.hpp"
#include "bench/devices/forking.hpp"
#include "core/system/bytes.hpp"
#include "core/system/clock.hpp"
#include "core/system/host_limits.hpp"
#include "core/system/parallel.hpp"
#include "core/text/text.hpp"
#include "core/vectors/memory_loops.hpp"

namespace kernelproof {
namespace {

constexpr std::int64_t unknown_cache_bytes = std::int64_t{64} << 20;
constexpr std::size_t large_allocation_bytes = std::size_t{64} << 20;
constexpr std::size_t least_shared_bytes = std::size_t{128} << 10;
// Less than this may lie in one core's cache, where no other core should move it.
constexpr std::size_t least_spread_bytes = std::size_t{16} << 20;
constexpr std::int64_t max_sweep_bytes = std::int64_t{1} << 30;

DeviceInfo describe(const CpuTopology& topology, int threads) {
  DeviceInfo info;
  info.backend = "cpu";
  info.name = topology.name;
  info.sms = static_cast<int>(topology.cpus.size());
  info.sm_id_limit = std::ranges::max(topology.cpus) + 1;
  const double affordable = std::clamp<double>(cpu_quota(), 1, topology.cores);
  info.threads = threads > 0 ? threads : static_cast<int>(affordable);
  info.cache_bytes = topology.cache_bytes;
  info.details["simd"] = simd_target_name();
  return info;
}

// A worker's share of some memory, in whole cache lines.
Range share_of_lines(const Worker& worker, std::size_t bytes) {
  const auto size = static_cast<std::int64_t>(bytes);
  const Range lines = worker.share((size + cache_line_bytes - 1) / cache_line_bytes);
  return {std::min(lines.begin * cache_line_bytes, size),
          std::min(lines.end * cache_line_bytes, size)};
}

void library_copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  std::memcpy(to, from, bytes);
}

// For a device without workers. The kernel must not wait at a barrier.
void in_threads(int count, const CpuKernel& kernel, int team = 0) {
  Barrier unused;
  run_tasks(
      count,
      [&](std::int64_t index) {
        kernel({static_cast<int>(index), count, unused});
      },
      team);
}

// Launches, for the device's queue or for a graph.
struct Recording {
  using Nodes = std::vector<CpuNode>;
  struct Entry {
    CpuNode node;
    const Nodes* graph = nullptr;  // If set, in place of the node.
    std::size_t steps_begun = 0;
  };

  void add(CpuNode node, const Nodes* graph) {
    entries.push_back({std::move(node), graph, steps.size()});
  }

  int workers = 1;
  std::vector<Entry> entries;
  std::vector<std::string> steps;
  bool keep_steps = false;
};

class Recorder final : public Forking<Recorder, CpuStream> {
 public:
  explicit Recorder(Recording& into) : into_(into) {}
  std::unique_ptr<Recorder> make_side() { return std::make_unique<Recorder>(into_); }

  void launch(int max_workers, CpuKernel kernel) override {
    if (max_workers < 1)
      throw InputError(fmt::format("a launch asked for {} workers", max_workers));
    into_.add({std::min(max_workers, into_.workers), std::move(kernel)}, nullptr);
    note_work(NodeKind::kernel);
  }
  void launch_opaque(std::function<void()> function) override {
    into_.add({1, [function = std::move(function)](const Worker&) { function(); }, true}, nullptr);
    note_work(NodeKind::host);
  }
  void step(const std::string& name) override {
    note_step(name);
    if (into_.keep_steps) into_.steps.push_back(name);
  }

 private:
  Recording& into_;
};

class CpuDevice final : public Device {
 public:
  CpuDevice(const CpuTopology& topology, int threads)
      : pool_(threads == no_workers ? std::vector<int>{} : topology.cpus,
              threads == no_workers ? 1 : describe(topology, threads).threads),
        info_(describe(topology, threads)),
        queue_{pool_.size()} {}

  const DeviceInfo& info() const override { return info_; }

  DeviceMemory allocate(std::size_t bytes) override {
    // The system promises more than it has, and kills the process that takes it at its word.
    if (bytes > large_allocation_bytes) require_host_memory(static_cast<double>(bytes), "a buffer");
    DeviceMemory memory = map_memory(bytes);
    // The workers touch their shares first, which puts the pages on their own NUMA nodes.
    for_shares({memory.get(), bytes}, [](auto share) { std::ranges::fill(share, std::byte{0}); });
    (*allocations_)[memory.get()] = bytes;
    const auto unmap = memory.get_deleter();
    return {memory.release(), [all = allocations_, unmap](std::byte* start) {
              all->erase(start);
              unmap(start);
            }};
  }

  void upload(std::byte* to, std::span<const std::byte> from) override {
    copy(to, from.data(), from.size());
  }
  void download(std::span<std::byte> to, const std::byte* from) override {
    copy(to.data(), from, to.size());
  }
  void fill(std::byte* to, std::byte value, std::size_t bytes) override {
    if (bytes < least_spread_bytes) return static_cast<void>(std::fill_n(to, bytes, value));
    for_shares({to, bytes}, [=](auto share) { fill_past_cache(share, value); });
  }
  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    if (bytes < least_spread_bytes) return library_copy(to, from, bytes);
    for_shares({to, bytes}, [=](auto share) {
      copy_past_cache(share.data(), from + (share.data() - to), share.size());
    });
  }
  bool holds(const std::byte* at, std::span<const std::byte> bytes) override {
    return same_bytes(at, bytes);
  }

  // Reading twice the cache's size displaces memory that a variant allocated by itself. A cache's
  // policy may still keep some lines, so the device's buffers are flushed by address too.
  void evict_cache() override {
    const std::size_t bytes = std::min(2 * known_cache_bytes(), max_sweep_bytes);
    if (!sweep_) sweep_ = allocate(bytes);
    for_shares({sweep_.get(), bytes}, &read_cache_lines);
    for (const auto& [start, size] : *allocations_) {
      if (start == sweep_.get()) continue;
      for_shares({start, size}, [this](auto share) {
        if (!flush_cache_lines(share)) unflushed_ = true;
      });
    }
  }

  // The first way suits a kernel whose workers each write their share. The second suits one with a
  // single worker or, where the output is large, one that writes past the cache. An output of twice
  // the cache's size cannot stay there in either way.
  int fill_ways() const override { return 2; }
  void fill_all(std::span<const Extent> extents, std::byte value, int way) override {
    for (const Extent& extent : extents) {
      const bool is_large = std::cmp_greater(4 * extent.bytes, known_cache_bytes());
      const bool is_past =
          way == 1 || std::cmp_greater_equal(extent.bytes, 2 * known_cache_bytes());
      if (way == 1 && !is_large) {
        fill(extent.start, value, extent.bytes);
        continue;
      }
      for_shares({extent.start, extent.bytes}, [=](auto share) {
        is_past ? fill_past_cache(share, value)
                : static_cast<void>(std::ranges::fill(share, value));
      });
    }
  }

  Checksums checksums(std::span<const Extent> extents) override {
    Checksums sums;
    for (const Extent& extent : extents) {
      std::atomic<std::uint64_t> sum = 0;
      const auto add = [&](std::span<std::byte> share) {
        sum += checksum(share, share.data() - extent.start);
      };
      const std::span whole(extent.start, extent.bytes);
      extent.bytes < least_shared_bytes ? add(whole) : for_shares(whole, add);
      sums.push_back(sum);
    }
    return sums;
  }

  void enqueue(const Launch& launch) override { stream_.run(launch); }

  Graph capture(const Launch& launch) override {
    Graph graph;
    Recording recording{pool_.size()};
    const std::int64_t start_ns = now_ns();
    Recorder(recording).run(launch, &graph.shape);
    graph.record.capture_us = elapsed_us(start_ns);

    const std::int64_t captured_ns = now_ns();
    auto nodes = std::make_shared<Recording::Nodes>();
    for (Recording::Entry& entry : recording.entries) nodes->push_back(std::move(entry.node));
    graph.record.instantiate_us = elapsed_us(captured_ns);
    graph.count();
    graph.replay = [this, nodes] { queue_.add({}, nodes.get()); };
    return graph;
  }

  void synchronize() override {
    for (const Recording::Entry& entry : queue_.entries) {
      pool_.run(entry.graph != nullptr ? std::span(*entry.graph) : std::span(&entry.node, 1),
                timing_ ? &busy_[entry.steps_begun] : nullptr);
    }
    recover();
  }

  void recover() override {
    queue_.entries.clear();
    queue_.keep_steps = false;
    timing_ = false;
  }

  // Work is always queued in full before it starts, so there is nothing to hold.
  void start_timer(TimerOptions options) override {
    queue_.steps.clear();
    queue_.keep_steps = options.steps;
  }
  void stop_timer() override {
    busy_.assign(queue_.steps.size() + 1, {});
    timing_ = true;
  }
  DeviceTimes read_timer() override {
    const auto length_us = [](const BusySpan& span) {
      return interval_us(std::min(span.start_ns, span.end_ns), span.end_ns);
    };
    DeviceTimes times;
    BusySpan whole = busy_[0];
    for (std::size_t i = 0; i < queue_.steps.size(); ++i) {
      whole.include(busy_[i + 1]);
      times.steps_us.emplace_back(queue_.steps[i], length_us(busy_[i + 1]));
    }
    times.total_us = length_us(whole);
    return times;
  }

  double timer_tick_ns() const override { return clock_tick_ns(); }

  std::map<std::string, double> conditions() override {
    return cpu_conditions(pool_, pool_.size() > 1 && info_.threads <= info_.sms);
  }

  void rest() override { pool_.rest(); }
  void wake() override { pool_.wake(); }

  std::vector<Call> copy_candidates(std::byte* to, const std::byte* from,
                                    std::size_t bytes) override {
    std::vector<Call> candidates;
    const auto add = [&](const CpuLaunch& launch) {
      candidates.push_back(
          capture([&](Stream& on) { launch(static_cast<CpuStream&>(on)); }).replay);
    };
    for (const auto function : {&copy_through_cache, &copy_past_cache, &library_copy}) {
      const CpuKernel kernel = [=](const Worker& worker) {
        const Range share = share_of_lines(worker, bytes);
        function(to + share.begin, from + share.begin, share.end - share.begin);
      };
      add([&](CpuStream& on) { on.launch(1, kernel); });
      if (pool_.size() > 1) {
        add([&](CpuStream& on) { on.launch(kernel); });
      } else if (const int count = info_.threads; count > 1 && bytes >= least_shared_bytes) {
        add([&](CpuStream& on) { on.launch_opaque([=] { in_threads(count, kernel, count); }); });
      }
    }
    return candidates;
  }

  void annotate(CaseRecord& record, bool cold) override {
    if (!pool_.pinned()) record.notes.emplace_back("the system did not let workers be pinned");
    if (info_.threads > info_.sms) {
      record.notes.push_back(
          fmt::format("{} workers share {} CPUs, so the times mostly show the "
                      "system's scheduler",
                      info_.threads, info_.sms));
    }
    if (cold && unflushed_ && (info_.cache_bytes == 0 || 2 * info_.cache_bytes > max_sweep_bytes)) {
      record.notes.emplace_back(
          "the cache may not have been cold: it is of unknown or very large "
          "size, and this CPU cannot flush it");
    }
  }

 private:
  std::int64_t known_cache_bytes() const {
    return info_.cache_bytes > 0 ? info_.cache_bytes : unknown_cache_bytes;
  }

  void for_shares(std::span<std::byte> memory,
                  const std::function<void(std::span<std::byte>)>& function) {
    const CpuNode node{pool_.size(), [&](const Worker& worker) {
                         const Range share = share_of_lines(worker, memory.size());
                         function(memory.subspan(share.begin, share.end - share.begin));
                       }};
    if (pool_.size() > 1 || memory.size() < least_spread_bytes) return pool_.run({&node, 1});
    in_threads(usable_cores(), node.kernel);
  }

  WorkerPool pool_;
  DeviceInfo info_;
  Recording queue_;
  Recorder stream_{queue_};
  std::vector<BusySpan> busy_;  // Before the first step, and then for each step.
  using Allocations = std::map<std::byte*, std::size_t>;
  std::shared_ptr<Allocations> allocations_ = std::make_shared<Allocations>();
  DeviceMemory sweep_;
  bool timing_ = false;
  std::atomic<bool> unflushed_ = false;
};

}  // namespace

BackendReport probe_cpu(int threads) {
  return {"cpu", {describe(read_cpu_topology(), threads)}, {}};
}

std::unique_ptr<Device> open_cpu(int /*index*/, int threads) {
  return std::make_unique<CpuDevice>(read_cpu_topology(), threads);
}

}  // namespace kernelproof
