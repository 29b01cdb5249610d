// All that the protocol needs from a backend.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <kernelproof/variant.hpp>

#include "core/sites.hpp"
#include "store/run/records.hpp"

namespace kernelproof {

/// The device can do no more work in this process, which ends the case.
struct DeviceLost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// A buffer's part of an allocation, which begins at a multiple of 256 bytes and is followed by
/// guard bytes. For a checksum, any whole words will do.
struct Extent {
  std::byte* start = nullptr;
  std::size_t bytes = 0;
};
/// One for each extent. They mean something only beside others from the same device.
using Checksums = std::vector<std::uint64_t>;

/// Enqueues one call on the device's stream.
using Call = std::function<void()>;

struct Graph {
  Call replay;
  GraphRecord record;  ///< The device gives its times and kernels; `count` does the rest.
  CapturedGraph shape;
  /// What DeviceWork calls each node, if a profiler was attached at the capture.
  std::vector<std::uint64_t> node_ids;
  /// The name of a node that the stream does not wait for, if there is one. That is a fault only if
  /// the capture is then refused, since a library may add such a node itself.
  std::string loose_end;

  void count() {
    record.nodes = static_cast<int>(shape.nodes.size());
    record.kernel_nodes =
        static_cast<int>(std::ranges::count(shape.nodes, NodeKind::kernel, &GraphNode::kind));
    record.edges = std::ssize(shape.edges);
  }
};

/// Work of a capture that the stream does not wait for.
struct UnjoinedBranch : InputError {
  explicit UnjoinedBranch(const std::string& cure)
      : InputError("a branch was never joined, so a call could end before its work does; " + cure) {
  }
  explicit UnjoinedBranch(const Graph& graph)
      : UnjoinedBranch("the stream that is given must wait for " +
                       (graph.loose_end.empty() ? "each one that forks from it"
                                                : "the one that runs " + graph.loose_end)) {}
};

struct TimerOptions {
  bool hold = false;    ///< Keep the device waiting until the whole call is queued.
  bool steps = false;   ///< Time each named step too.
  bool single = false;  ///< Exactly one call follows.
};

struct DeviceTimes {
  double total_us = 0;
  std::vector<std::pair<std::string, double>> steps_us;  ///< In order; a name may recur.
  std::optional<bool> was_held;                          ///< Empty if the backend needs no blocker.
};

/// A profiler's record of a kernel, a copy or a fill.
struct DeviceWork {
  NodeKind kind = NodeKind::kernel;
  std::string name;           ///< Of a kernel.
  std::uint64_t node_id = 0;  ///< 0 outside a graph.
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
};

/// Both throw Unavailable if the profiler's records are unsound.
struct Profiler {
  /// Runs a call to completion. Its work is in the order of the launches.
  std::function<std::vector<DeviceWork>(const Call&)> record;
  /// The name of the first API call that is refused while `capture` runs; empty if none is.
  std::function<std::string(const Call& capture)> find_refused_call;
  std::shared_ptr<void> attachment;  ///< The profiler stops recording when this goes.
};

/// Whatever a failed call throws, other than DeviceLost, is the fault of the variant that made it.
class Device {
 public:
  virtual ~Device() = default;
  virtual const DeviceInfo& info() const = 0;

  /// Aligned to 256 bytes at least. Throws ResourceError.
  virtual DeviceMemory allocate(std::size_t bytes) = 0;
  /// These are complete when they return.
  virtual void upload(std::byte* to, std::span<const std::byte> from) = 0;
  virtual void download(std::span<std::byte> to, const std::byte* from) = 0;
  virtual void fill(std::byte* to, std::byte value, std::size_t bytes) = 0;
  virtual void copy(std::byte* to, const std::byte* from, std::size_t bytes) = 0;
  /// Whether the memory there has these bytes.
  virtual bool holds(const std::byte* at, std::span<const std::byte> bytes) {
    constexpr std::size_t piece_bytes = 1 << 20;  // So that a large buffer is not held twice.
    std::vector<std::byte> piece;
    for (std::size_t done = 0; done < bytes.size(); done += piece_bytes) {
      piece.resize(std::min(piece_bytes, bytes.size() - done));
      download(piece, at + done);
      if (std::memcmp(piece.data(), &bytes[done], piece.size()) != 0) return false;
    }
    return true;
  }
  /// If it is a GPU, tensors can stay on it, and a buffer is compared by its checksum, which must
  /// have 64 bits.
  virtual Site site() { return on_host; }
  virtual void evict_cache() = 0;

  /// Where filled lines are left can matter to the next call, so a device may have several ways.
  virtual int fill_ways() const { return 1; }
  virtual void fill_all(std::span<const Extent> extents, std::byte value, int /*way*/) {
    for (const Extent& extent : extents) fill(extent.start, value, extent.bytes);
  }
  /// Reads on the device, and at once: it waits for no work outside the device's stream.
  virtual Checksums checksums(std::span<const Extent> extents) = 0;
  /// Waits for the work outside the device's stream, as far as the device knows of any.
  virtual void wait_for_stray_work() {}

  /// What follows is this variant's work or, with no name, the harness's own. What one has set on
  /// the stream, or has pinned in the cache, is kept from the others.
  virtual void serve(const std::string& /*variant*/) {}
  /// Enqueues a variant's launches.
  virtual void enqueue(const Launch& launch) = 0;
  /// Records them without running them. Throws Unavailable if they cannot be captured.
  virtual Graph capture(const Launch& launch) = 0;
  /// For a framework that launches and captures by itself; 0 if there is no such handle.
  virtual std::uintptr_t stream_handle() const { return 0; }
  /// Without its replay and its times.
  virtual Graph captured_so_far() { return {}; }
  virtual void synchronize() = 0;
  /// Makes the stream usable again after a call has thrown, or throws DeviceLost.
  virtual void recover() = 0;

  /// Brackets enqueued work. The times can be read after the next synchronize.
  virtual void start_timer(TimerOptions options) = 0;
  virtual void stop_timer() = 0;
  virtual DeviceTimes read_timer() = 0;
  /// The shortest step of that timer.
  virtual double timer_tick_ns() const = 0;

  /// While a device rests, none of its threads spins and the calling thread is as it was found.
  virtual void rest() {}
  virtual void wake() {}

  /// Ways to copy these bytes. The fastest becomes the `copy` baseline.
  virtual std::vector<Call> copy_candidates(std::byte* to, const std::byte* from,
                                            std::size_t bytes) = 0;

  /// Whether kernels have a clock for task traces, and its readings as nanoseconds.
  virtual bool can_trace() const { return true; }
  virtual void convert_task_times(std::vector<TaskRecord>& /*tasks*/) const {}

  /// The device's state now, such as its clocks, with the same names each time.
  virtual std::map<std::string, double> conditions() { return {}; }
  /// Empty if the backend has no profiler; throws Unavailable if it has one that cannot attach.
  /// Attaching slows the process for good, and graphs must be captured again afterwards.
  virtual std::optional<Profiler> attach_profiler() { return {}; }
  /// Nested ranges for an outside profiler.
  virtual void push_range(const std::string& /*name*/) {}
  virtual void pop_range() {}
  /// Runs `work` so that such a profiler can be told to look at nothing else.
  virtual void mark(const std::string& /*name*/, const Call& work) { work(); }

  /// What a reader of the results should know, and the libraries in use.
  virtual void annotate(CaseRecord& /*record*/, bool /*cold*/) {}
};

/// A range that lasts for a scope.
class NamedRange {
 public:
  NamedRange(Device& device, const std::string& name) : device_(device) { device.push_range(name); }
  ~NamedRange() { device_.pop_range(); }
  NamedRange(const NamedRange&) = delete;
  NamedRange& operator=(const NamedRange&) = delete;

 private:
  Device& device_;
};

}  // namespace kernelproof
