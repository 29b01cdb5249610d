// All that only nvcc can compile: inline PTX and dynamic shared memory. The tests' host model of a
// GPU replaces this header, and compiles everything else as it stands.
#pragma once

#ifdef __CUDACC__

#include <cstdint>

namespace kernelproof {

inline constexpr bool on_host_model = false;

/// Nanoseconds, on one clock for all SMs. It may tick as seldom as once a microsecond.
__device__ __forceinline__ std::int64_t global_time_ns() {
  std::int64_t time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time) : : "memory");
  return time;
}

/// Ids may have gaps, and preemption may change a block's.
__device__ __forceinline__ int sm_id() {
  int id;
  asm volatile("mov.u32 %0, %%smid;" : "=r"(id));
  return id;
}

__device__ __forceinline__ int sm_id_limit() {
  int limit;
  asm volatile("mov.u32 %0, %%nsmid;" : "=r"(limit));
  return limit;
}

// These order memory among all threads of the device.

__device__ __forceinline__ std::int32_t load_acquire(const std::int32_t* from) {
  std::int32_t value;
  asm volatile("ld.acquire.gpu.s32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
  return value;
}

__device__ __forceinline__ void store_release(std::int32_t* to, std::int32_t value) {
  asm volatile("st.release.gpu.s32 [%0], %1;" : : "l"(to), "r"(value) : "memory");
}

/// Returns the value before.
__device__ __forceinline__ std::int32_t add_acquire_release(std::int32_t* to, std::int32_t value) {
  std::int32_t before;
  asm volatile("atom.acq_rel.gpu.add.s32 %0, [%1], %2;"
               : "=r"(before)
               : "l"(to), "r"(value)
               : "memory");
  return before;
}

// These reach memory that is shared with the host, and order nothing.

__device__ __forceinline__ std::int32_t load_from_host(const std::int32_t* from) {
  std::int32_t value;
  asm volatile("ld.relaxed.sys.s32 %0, [%1];" : "=r"(value) : "l"(from) : "memory");
  return value;
}

__device__ __forceinline__ void store_to_host(std::int32_t* to, std::int32_t value) {
  asm volatile("st.relaxed.sys.s32 [%0], %1;" : : "l"(to), "r"(value) : "memory");
}

// These do nothing in code for less than sm_90.

/// Each thread of a cluster arrives and then waits, in turn. That orders their memory accesses.
__device__ __forceinline__ void cluster_arrive() {
#if __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.arrive.release;" : : : "memory");
#endif
}

__device__ __forceinline__ void cluster_wait() {
#if __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.wait.acquire;" : : : "memory");
#endif
}

/// The same place in the dynamic shared memory of the cluster's block `rank`, while that block
/// runs.
template <class T>
__device__ __forceinline__ T* in_cluster_block(T* shared, [[maybe_unused]] int rank) {
#if __CUDA_ARCH__ >= 900
  asm("mapa.u64 %0, %0, %1;" : "+l"(shared) : "r"(rank));
#endif
  return shared;
}

/// Once all blocks have called this, the next kernel may begin, if its Grid starts early.
__device__ __forceinline__ void let_next_kernel_start() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

/// Each thread of a Grid that starts early calls this, before it touches what the kernel in front
/// writes.
__device__ __forceinline__ void wait_for_earlier_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" : : : "memory");
#endif
}

/// The launch's `shared_bytes`.
template <class T>
__device__ __forceinline__ T* dynamic_shared() {
  extern __shared__ __align__(128) unsigned char kernelproof_dynamic_shared[];
  return reinterpret_cast<T*>(kernelproof_dynamic_shared);
}

}  // namespace kernelproof

#endif
