// What a CPU kernel may call: barriers, flags and task records.
#include <sched.h>

#include <kernelproof/cpu.hpp>

#include "bench/devices/cpu/worker_pool.hpp"
#include "core/system/clock.hpp"

namespace kernelproof {
namespace {

// Yields after some tens of microseconds, in case the awaited worker shares this core.
template <class Condition>
void spin_until(Condition&& done) {
  constexpr int eager_spins = 2000;
  for (int spins = 0; spins < eager_spins; ++spins) {
    if (done()) return;
#if defined(__x86_64__)
    __builtin_ia32_pause();
#endif
  }
  while (!done()) sched_yield();
}

}  // namespace

void Barrier::arrive_and_wait(int count) {
  const unsigned generation = generation_.load(std::memory_order_relaxed);
  if (arrived_.fetch_add(1, std::memory_order_acq_rel) + 1 == count) {
    arrived_.store(0, std::memory_order_relaxed);
    generation_.store(generation + 1, std::memory_order_release);
  } else {
    spin_until([&] { return generation_.load(std::memory_order_acquire) != generation; });
  }
}

void Worker::barrier() const {
  if (count_ > 1) barrier_->arrive_and_wait(count_);
}

void wait_for_flag(std::int32_t& flag) {
  spin_until([&] { return std::atomic_ref(flag).load(std::memory_order_acquire) > 0; });
}

CpuTaskScope::CpuTaskScope(TaskRecord* records, std::int64_t id, Task task, const Worker& worker)
    : record_(records + id) {
  std::atomic_ref(record_->visits).fetch_add(1, std::memory_order_relaxed);
  record_->id = static_cast<std::int32_t>(id);
  record_->task = task;
  record_->sm = sched_getcpu();
  record_->worker = worker.index();
  record_->start_ns = now_ns();
}

CpuTaskScope::~CpuTaskScope() { record_->end_ns = now_ns(); }

}  // namespace kernelproof
