// For kernels whose tasks wait for each other: waits that cannot hang, and task traces.
#pragma once

#include <kernelproof/cuda.hpp>

namespace kernelproof {

/// Polls until `done()`. If the time limit passes, or has passed for another thread, it returns all
/// the same, and the variant fails when the stream is next synchronised.
template <class Condition>
__device__ __forceinline__ void wait_until(SpinLimit limit, Condition done) {
  if (done()) return;
  const std::int64_t start_ns = global_time_ns();
  for (unsigned polls = 1; !done(); ++polls) {
    __nanosleep(32);
    if (polls % 1024 != 0) continue;  // The host's memory is slow to reach.
    if (global_time_ns() - start_ns > limit.timeout_ns) store_to_host(limit.expired, 1);
    if (load_from_host(limit.expired) != 0) return;
  }
}

/// A barrier for all threads of a cooperative, one-dimensional grid. `counter` starts as zero and
/// needs no reset: each use adds 2^31 in all, and so flips its sign.
__device__ __forceinline__ void grid_barrier(std::int32_t* counter, SpinLimit limit) {
  __syncthreads();
  if (threadIdx.x == 0) {
    const unsigned share = blockIdx.x == 0 ? 0x80000000U - (gridDim.x - 1) : 1;
    const std::int32_t before = add_acquire_release(counter, static_cast<std::int32_t>(share));
    wait_until(limit, [&] { return (load_acquire(counter) ^ before) < 0; });
  }
  __syncthreads();
}

/// Records a task that ends now. One thread calls it when all of the task's threads are done, and
/// before the consumers are signalled. `start_ns` is global_time_ns() after the wait for the
/// producers. `records` comes from Setup::task_records.
__device__ __forceinline__ void record_task(TaskRecord* records, std::int64_t id, Task task,
                                            int worker, std::int64_t start_ns) {
  TaskRecord& record = records[id];
  record.end_ns = global_time_ns();
  record.start_ns = start_ns;
  record.id = static_cast<std::int32_t>(id);
  record.task = task;
  record.sm = sm_id();
  record.worker = worker;
  atomicAdd(&record.visits, 1);
}

}  // namespace kernelproof
