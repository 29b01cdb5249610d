// Kernels for the CPU backend. A kernel is a closure that each of the device's pinned workers runs.
// It runs after the launch function has returned, as a GPU's kernel does: capture by value.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <utility>

#include <kernelproof/variant.hpp>

namespace kernelproof {

class Barrier;

/// The indices [begin, end).
struct Range {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

/// One of the threads that run a kernel. All of them run at once, so they may wait for each other.
class Worker {
 public:
  Worker(int index, int count, Barrier& barrier)
      : index_(index), count_(count), barrier_(&barrier) {}

  int index() const { return index_; }
  int count() const { return count_; }
  /// This worker's even share of [0, size).
  Range share(std::int64_t size) const {
    return {size * index_ / count_, size * (index_ + 1) / count_};
  }
  /// Returns when all workers of the kernel have arrived, and makes their writes visible.
  void barrier() const;

 private:
  int index_;
  int count_;
  Barrier* barrier_;
};

using CpuKernel = std::function<void(const Worker&)>;

class CpuStream : public StreamOf<CpuStream> {
 public:
  /// Enqueues a kernel for at most `max_workers` workers. One worker needs no fork.
  virtual void launch(int max_workers, CpuKernel kernel) = 0;
  /// Enqueues a kernel for all workers.
  void launch(CpuKernel kernel) { launch(INT32_MAX, std::move(kernel)); }
  /// Enqueues a function that brings its own threads. It runs outside any parallel region.
  virtual void launch_opaque(std::function<void()> function) = 0;
};

using CpuLaunch = std::function<void(CpuStream&)>;

/// `code` is a launch function, `void(CpuStream&, const Buffers&)`, or one that prepares once and
/// returns the launch, `CpuLaunch(Setup&)`.
template <class Code>
Variant cpu_variant(std::string name, Code code) {
  return make_variant<CpuStream>(std::move(name), "cpu", std::move(code));
}

/// Spins until another worker raises `flag` above zero with a release store.
void wait_for_flag(std::int32_t& flag);

/// Records the task that runs during its lifetime. Make it after waiting for the producers, and
/// let it end before signalling the consumers.
class CpuTaskScope {
 public:
  CpuTaskScope(TaskRecord* records, std::int64_t id, Task task, const Worker& worker);
  ~CpuTaskScope();
  CpuTaskScope(const CpuTaskScope&) = delete;
  CpuTaskScope& operator=(const CpuTaskScope&) = delete;

 private:
  TaskRecord* record_;
};

}  // namespace kernelproof
