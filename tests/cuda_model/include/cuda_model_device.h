// CUDA's device language for a host compiler. A block is a thread of the system, so its shared
// memory is thread-local; a CUDA thread is a fiber, which yields wherever it could have to wait.
#pragma once

#include <atomic>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <type_traits>

#undef __shared__
#define __shared__ static thread_local
#define __launch_bounds__(...)

extern thread_local constinit uint3 threadIdx;
extern thread_local constinit uint3 blockIdx;
extern thread_local constinit uint3 blockDim;
extern thread_local constinit uint3 gridDim;
inline constexpr int warpSize = 32;

namespace cuda_model {

int lane();
int sm();
int sm_limit();
std::int64_t device_time_ns();
void saw_host_word(const void* address);
void* dynamic_shared();

void block_barrier();
void cluster_arrive();
void cluster_wait();
void* in_cluster_block(void* shared, int rank);
void wait_for_earlier_kernel();
/// Waits for the lanes of `mask`, and gives the value of `source`, or garbage if that is not one.
std::uint64_t exchange(unsigned mask, std::uint64_t value, int source);
/// Lets other warps and blocks run.
void pause();
/// Ends the launch with a sticky error.
[[noreturn]] void fault(cudaError_t error, const char* cause);

template <class T>
T shuffle(unsigned mask, T value, int source) {
  static_assert(sizeof(T) <= sizeof(std::uint64_t));
  std::uint64_t bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  bits = exchange(mask, bits, source);
  std::memcpy(static_cast<void*>(&value), &bits, sizeof(T));
  return value;
}

/// `source`, unless it lies outside this lane's group of `width` lanes.
inline int within_group(int source, int width) {
  return source >= 0 && source / width == lane() / width ? source : lane();
}

}  // namespace cuda_model

inline void __syncthreads() { cuda_model::block_barrier(); }
inline void __syncwarp(unsigned mask = ~0U) { cuda_model::exchange(mask, 0, cuda_model::lane()); }
inline void __nanosleep(unsigned /*ns*/) { cuda_model::pause(); }
[[noreturn]] inline void __trap() { cuda_model::fault(cudaErrorLaunchFailure, "a kernel trapped"); }

template <class T>
T __shfl_sync(unsigned mask, T value, int source, int width = warpSize) {
  return cuda_model::shuffle(mask, value, cuda_model::lane() / width * width + source % width);
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, int bits) {
  return cuda_model::shuffle(mask, value, cuda_model::lane() ^ bits);
}
template <class T>
T __shfl_down_sync(unsigned mask, T value, int distance, int width = warpSize) {
  return cuda_model::shuffle(mask, value,
                             cuda_model::within_group(cuda_model::lane() + distance, width));
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, int distance, int width = warpSize) {
  return cuda_model::shuffle(mask, value,
                             cuda_model::within_group(cuda_model::lane() - distance, width));
}

template <class T>
T atomicAdd(T* to, std::type_identity_t<T> value) {
  return std::atomic_ref(*to).fetch_add(value, std::memory_order_relaxed);
}

template <class T>
T __ldg(const T* from) {
  return *from;
}
template <class T>
void __stwb(T* to, T value) {
  *to = value;
}
template <class T>
void __stcs(T* to, T value) {
  *to = value;
}

inline int min(int a, int b) { return a < b ? a : b; }
inline float __uint_as_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
inline unsigned __float_as_uint(float value) { return __builtin_bit_cast(unsigned, value); }
inline float rsqrtf(float x) { return 1 / std::sqrt(x); }
// The hardware's own two steps, whose rounding decides the error. The C library has the name too.
#define __expf(x) std::exp2((x)*1.44269504F)
