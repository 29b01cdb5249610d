// Runs kernels on pinned threads. They are OpenMP's, so that a library such as oneDNN uses the same
// ones instead of competing with a second pool.
#pragma once

#include <atomic>
#include <cstdint>
#include <span>
#include <vector>

#include <kernelproof/cpu.hpp>

namespace kernelproof {

inline constexpr int cache_line_bytes = 64;

/// A spinning barrier for the workers of one parallel region.
class Barrier {
 public:
  /// Returns when `count` threads have called it.
  void arrive_and_wait(int count);

 private:
  alignas(cache_line_bytes) std::atomic<int> arrived_{0};
  alignas(cache_line_bytes) std::atomic<unsigned> generation_{0};
};

struct CpuNode {
  int workers = 1;
  CpuKernel kernel;
  bool opaque = false;  ///< Must run outside any parallel region.
};

/// From the first worker's start to the last one's end, by the workers' own readings.
struct BusySpan {
  std::int64_t start_ns = INT64_MAX;
  std::int64_t end_ns = 0;

  void include(const BusySpan& other);
};

class WorkerPool {
 public:
  /// Worker i runs on cpus[i % cpus.size()]; the calling thread is worker 0. With no `cpus`, it is
  /// the only one, and neither it nor OpenMP is touched.
  WorkerPool(std::vector<int> cpus, int workers);
  ~WorkerPool();

  int size() const { return static_cast<int>(spans_.size()); }
  bool pinned() const { return pinned_; }

  /// OpenMP's threads spin for milliseconds after their work, so resting ends them. It also gives
  /// the calling thread its CPUs and its OpenMP settings back.
  void rest();
  void wake();

  /// Forks once for each stretch of kernels between opaque nodes, with barriers between them.
  /// Reads the clock only if `busy` is given, which is then extended.
  void run(std::span<const CpuNode> nodes, BusySpan* busy = nullptr);

 private:
  struct alignas(cache_line_bytes) WorkerSpan : BusySpan {};

  void run_region(std::span<const CpuNode> nodes, BusySpan* busy);
  void work(std::span<const CpuNode> nodes, int index, int width, bool timed);
  void pin(int index);

  Barrier between_nodes_;
  Barrier within_node_;
  std::vector<int> cpus_;
  std::vector<WorkerSpan> spans_;
  std::atomic<bool> pinned_{true};
  int callers_threads_;
  int callers_dynamic_;
};

}  // namespace kernelproof
