// The host model's form of <kernelproof/cuda_intrinsics.cuh>.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace kernelproof {

inline constexpr bool on_host_model = true;

inline std::int64_t global_time_ns() { return cuda_model::device_time_ns(); }
inline int sm_id() { return cuda_model::sm(); }
inline int sm_id_limit() { return cuda_model::sm_limit(); }

inline std::int32_t load_acquire(const std::int32_t* from) {
  return __atomic_load_n(from, __ATOMIC_ACQUIRE);
}
inline void store_release(std::int32_t* to, std::int32_t value) {
  __atomic_store_n(to, value, __ATOMIC_RELEASE);
}
inline std::int32_t add_acquire_release(std::int32_t* to, std::int32_t value) {
  return __atomic_fetch_add(to, value, __ATOMIC_ACQ_REL);
}

inline std::int32_t load_from_host(const std::int32_t* from) {
  cuda_model::saw_host_word(from);
  return __atomic_load_n(from, __ATOMIC_RELAXED);
}
inline void store_to_host(std::int32_t* to, std::int32_t value) {
  __atomic_store_n(to, value, __ATOMIC_RELAXED);
}

inline void cluster_arrive() { cuda_model::cluster_arrive(); }
inline void cluster_wait() { cuda_model::cluster_wait(); }
template <class T>
T* in_cluster_block(T* shared, int rank) {
  return static_cast<T*>(cuda_model::in_cluster_block(shared, rank));
}

inline void let_next_kernel_start() {}
inline void wait_for_earlier_kernel() { cuda_model::wait_for_earlier_kernel(); }

template <class T>
T* dynamic_shared() {
  return static_cast<T*>(cuda_model::dynamic_shared());
}

}  // namespace kernelproof
