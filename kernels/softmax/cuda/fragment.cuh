// What all CUDA softmax kernels share: a group of threads that holds part of a row in registers.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cmath>
#include <cstdint>

#include "kernels/common/cuda/warp.cuh"

namespace kernelproof::softmax {

/// What to subtract before exp. If all values are masked, 0 gives zeros where -inf would give NaN.
__device__ __forceinline__ float finite_or_zero(float max) { return max == -INFINITY ? 0 : max; }

/// Only `input` may be `read_only`: such loads do not see what their own kernel has written.
/// `last_use` keeps a store from displacing data that the kernel will read again.
enum class Access { plain, read_only, last_use };

template <Access How, class T>
__device__ __forceinline__ T read(const T* from) {
  if constexpr (How == Access::read_only) {
    return __ldg(from);
  } else {
    return *from;
  }
}

template <Access How, class T>
__device__ __forceinline__ void write(T* to, T value) {
  if constexpr (How == Access::last_use) {
    __stcs(to, value);
  } else {
    __stwb(to, value);  // nvcc may split a plain assignment into four stores.
  }
}

/// How floats lie in memory as T: a 32-bit word holds one or two.
template <class T>
struct Packing {
  using Bits = std::conditional_t<sizeof(T) == 2, unsigned short, unsigned>;
  static constexpr int per_word = 4 / sizeof(T);

  static __device__ __forceinline__ float unpack(unsigned word, int which) {
    if constexpr (std::is_same_v<T, Float16>) {
      return __half2float(__half_raw{static_cast<unsigned short>(word >> 16 * which)});
    } else {
      return __uint_as_float(per_word == 1 ? word : which == 0 ? word << 16 : word & 0xFFFF0000U);
    }
  }

  static __device__ __forceinline__ unsigned pack(float first, [[maybe_unused]] float last) {
    if constexpr (std::is_same_v<T, Float16>) {
      const __half2_raw pair = __floats2half2_rn(first, last);
      return pair.x | unsigned{pair.y} << 16;
    } else if constexpr (std::is_same_v<T, BFloat16>) {
      const __nv_bfloat162_raw pair = __floats2bfloat162_rn(first, last);
      return pair.x | unsigned{pair.y} << 16;
    } else {
      return __float_as_uint(first);
    }
  }
};

/// Up to Threads * Count consecutive elements of a buffer of T, held as floats by `Threads`
/// threads. All that lies in whole, aligned 16 bytes moves as such vectors. The few elements before
/// and after those are the edges, which the first threads hold besides.
template <class T, int Threads, int Count>
class Fragment {
 public:
  static constexpr int capacity = Threads * Count;

  /// It begins at the buffer's element `first`. `remaining` may be negative.
  __device__ __forceinline__ Fragment(int thread, std::int64_t first, std::int64_t remaining)
      : first_(first), thread_(thread) {
    const int size = static_cast<int>(remaining < 0          ? 0
                                      : remaining < capacity ? remaining
                                                             : capacity);
    const int lead = static_cast<int>(-first & (width - 1));
    head_ = lead < size ? lead : size;
    body_ = (size - head_) / width * width;
    edge_count_ = size - body_;
  }

  /// Places past the end get `filler`. U is T or float.
  template <Access How, class U>
  __device__ __forceinline__ void load(const U* buffer, float filler) {
    constexpr int per_word = Packing<U>::per_word;
    const U* from = buffer + first_;
#pragma unroll
    for (int i = 0; i < Count; i += 4 * per_word) {
      const unsigned fillers = Packing<U>::pack(filler, filler);
      uint4 four = {fillers, fillers, fillers, fillers};
      if (place(i) < body_)
        four = read<How>(reinterpret_cast<const uint4*>(from + head_ + place(i)));
      const unsigned words[] = {four.x, four.y, four.z, four.w};
#pragma unroll
      for (int j = 0; j < 4 * per_word; ++j)
        values_[i + j] = Packing<U>::unpack(words[j / per_word], j % per_word);
    }
#pragma unroll
    for (int i = 0; i < edges; ++i) {
      const auto* bits = reinterpret_cast<const typename Packing<U>::Bits*>(from);
      values_[Count + i] =
          has_edge(i) ? Packing<U>::unpack(read<How>(bits + edge_place(i)), 0) : filler;
    }
  }

  template <Access How = Access::plain, class U>
  __device__ __forceinline__ void store(U* buffer) const {
    constexpr int per_word = Packing<U>::per_word;
    U* to = buffer + first_;
#pragma unroll
    for (int i = 0; i < Count; i += 4 * per_word) {
      const auto word = [&](int j) {
        return Packing<U>::pack(values_[i + j * per_word], values_[i + (j + 1) * per_word - 1]);
      };
      const uint4 four = {word(0), word(1), word(2), word(3)};
      if (place(i) < body_) write<How>(reinterpret_cast<uint4*>(to + head_ + place(i)), four);
    }
#pragma unroll
    for (int i = 0; i < edges; ++i) {
      using Bits = typename Packing<U>::Bits;
      const auto bits = static_cast<Bits>(Packing<U>::pack(values_[Count + i], 0));
      if (has_edge(i)) write<How>(reinterpret_cast<Bits*>(to) + edge_place(i), bits);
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
    float total = values_[Count];
#pragma unroll
    for (int i = 1; i < edges; ++i) total = with(total, values_[Count + i]);
#pragma unroll
    for (int i = 0; i < Count; i += 4)
      total =
          with(total, with(with(values_[i], values_[i + 1]), with(values_[i + 2], values_[i + 3])));
    return total;
  }

 private:
  static constexpr int width = 16 / sizeof(T);
  static constexpr int edges = (2 * (width - 1) + Threads - 1) / Threads;
  static_assert(Count % width == 0);

  __device__ __forceinline__ int place(int i) const {
    return (i / width * Threads + thread_) * width + i % width;
  }
  __device__ __forceinline__ bool has_edge(int i) const {
    return i * Threads + thread_ < edge_count_;
  }
  __device__ __forceinline__ int edge_place(int i) const {
    const int edge = i * Threads + thread_;
    return edge < head_ ? edge : edge + body_;
  }

  float values_[Count + edges];
  std::int64_t first_;
  int thread_;
  int head_;
  int body_;
  int edge_count_;
};

}  // namespace kernelproof::softmax
