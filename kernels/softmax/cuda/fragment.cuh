// What all CUDA softmax kernels share: a group of threads that holds part of a row in registers.
#pragma once

#include <cmath>
#include <cstdint>

#include <kernelproof/cuda.hpp>

namespace kernelproof::softmax {

inline constexpr int warp_size = 32;
inline constexpr unsigned whole_warp = 0xFFFFFFFFU;

struct Larger {
  __device__ float operator()(float a, float b) const { return fmaxf(a, b); }
};
struct Added {
  __device__ float operator()(float a, float b) const { return a + b; }
};

/// Over each aligned group of `Lanes` lanes, all of which get the same bits. The whole warp calls
/// it.
template <int Lanes, class Fold>
__device__ __forceinline__ float fold_lanes(float value, Fold fold) {
#pragma unroll
  for (int distance = Lanes / 2; distance > 0; distance /= 2) {
    value = fold(value, __shfl_xor_sync(whole_warp, value, distance));
  }
  return value;
}

/// What to subtract before exp. If all values are masked, 0 gives zeros where -inf would give NaN.
__device__ __forceinline__ float finite_or_zero(float max) { return max == -INFINITY ? 0 : max; }

/// Only `input` may be `read_only`: such loads do not see what their own kernel has written.
/// `last_use` keeps a store from displacing data that the kernel will read again.
enum class Access { plain, read_only, last_use };

/// Up to 4 * Threads * Vectors consecutive floats, held by `Threads` threads. A thread holds four
/// neighbours in each stretch of 4 * Threads, whether it can move them as a vector or not, so no
/// result depends on alignment. `Interleaved` gives up vectors: neighbouring threads hold
/// neighbouring floats, which suits rows that are seldom aligned.
template <int Threads, int Vectors, bool Interleaved = false>
class Fragment {
 public:
  static constexpr int capacity = 4 * Threads * Vectors;

  __device__ __forceinline__ Fragment(int thread, std::int64_t remaining)
      : thread_(thread), size_(static_cast<int>(remaining < capacity ? remaining : capacity)) {}

  /// Places past the end get `filler`.
  template <Access How>
  __device__ __forceinline__ void load(const float* from, float filler) {
    if (takes_vectors(from)) {
#pragma unroll
      for (int i = 0; i < count; i += 4) {
        float4 four = {filler, filler, filler, filler};
        if (place(i) < size_) four = read<How>(reinterpret_cast<const float4*>(from + place(i)));
        values_[i] = four.x;
        values_[i + 1] = four.y;
        values_[i + 2] = four.z;
        values_[i + 3] = four.w;
      }
    } else {
#pragma unroll
      for (int i = 0; i < count; ++i)
        values_[i] = place(i) < size_ ? read<How>(from + place(i)) : filler;
    }
  }

  template <Access How = Access::plain>
  __device__ __forceinline__ void store(float* to) const {
    if (takes_vectors(to)) {
#pragma unroll
      for (int i = 0; i < count; i += 4) {
        const float4 four = {values_[i], values_[i + 1], values_[i + 2], values_[i + 3]};
        if (place(i) < size_) write<How>(reinterpret_cast<float4*>(to + place(i)), four);
      }
    } else {
#pragma unroll
      for (int i = 0; i < count; ++i) {
        if (place(i) < size_) write<How>(to + place(i), values_[i]);
      }
    }
  }

  __device__ __forceinline__ void exponentiate(float max) {
#pragma unroll
    for (float& value : values_) value = __expf(value - max);
  }

  __device__ __forceinline__ void scale(float factor) {
#pragma unroll
    for (float& value : values_) value *= factor;
  }

  /// Over this thread's values.
  template <class Fold>
  __device__ __forceinline__ float fold(Fold with) const {
    const auto of_four = [&](int i) {
      return with(with(values_[i], values_[i + 1]), with(values_[i + 2], values_[i + 3]));
    };
    float total = of_four(0);
#pragma unroll
    for (int i = 4; i < count; i += 4) total = with(total, of_four(i));
    return total;
  }

 private:
  static constexpr int count = 4 * Vectors;

  __device__ __forceinline__ int place(int i) const {
    return Interleaved ? i * Threads + thread_ : (i / 4 * Threads + thread_) * 4 + i % 4;
  }

  __device__ __forceinline__ bool takes_vectors(const float* address) const {
    return !Interleaved && size_ % 4 == 0 &&
           reinterpret_cast<std::uintptr_t>(address) % sizeof(float4) == 0;
  }

  template <Access How, class T>
  static __device__ __forceinline__ T read(const T* from) {
    if constexpr (How == Access::read_only) {
      return __ldg(from);
    } else {
      return *from;
    }
  }

  template <Access How, class T>
  static __device__ __forceinline__ void write(T* to, T value) {
    if constexpr (How == Access::last_use) {
      __stcs(to, value);
    } else {
      *to = value;
    }
  }

  float values_[count];
  int thread_;
  int size_;
};

}  // namespace kernelproof::softmax
