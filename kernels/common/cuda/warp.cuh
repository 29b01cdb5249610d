// Reductions over the lanes of a warp.
#pragma once

#include <cmath>

#include <kernelproof/cuda.hpp>

namespace kernelproof {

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

}  // namespace kernelproof
