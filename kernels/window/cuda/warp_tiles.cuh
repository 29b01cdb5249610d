// A warp owns 16 tokens, and multiplies on the tensor cores. How a fragment lies in registers is
// unspecified, so results pass through shared memory into a known layout: two lanes to a token,
// with eight neighbouring columns each. A block of four warps holds a window; a warp has the same
// corner of each of its 2x2 groups, which makes expanding and merging plain products.
#pragma once

#include <cuda_fp16.h>
#include <mma.h>

#include "kernels/window/cuda/variants.hpp"
#include "kernels/window/packed.hpp"

namespace kernelproof::window {

namespace wmma = nvcuda::wmma;

inline constexpr int block_threads = 128;
inline constexpr int padding = 8;  // After each shared row, against bank conflicts.
inline constexpr int work_stride = 64 + padding;
inline constexpr int head_stride = head_columns + padding;

using Sum = wmma::fragment<wmma::accumulator, 16, 16, 16, float>;

__host__ __device__ inline int window_position(int slot) {
  const int corner = slot / 16;
  const int group = slot % 16;
  return (group / 4 * 2 + corner / 2) * 8 + group % 4 * 2 + corner % 2;
}

/// Weights are [inputs][outputs].
inline PackedNetwork pack_for_cuda(Setup& setup, const Network& network) {
  return pack_network(
      setup, network,
      {[](const Linear& linear, int output, int input) { return input * linear.outputs + output; },
       window_position});
}

__device__ inline int warp_index() { return static_cast<int>(threadIdx.x) / 32; }
__device__ inline int lane_row() { return static_cast<int>(threadIdx.x) % 32 / 2; }
__device__ inline int lane_column() { return static_cast<int>(threadIdx.x) % 2 * 8; }
__device__ inline const __half* as_halves(const Float16* values) {
  return reinterpret_cast<const __half*>(values);
}

__device__ inline void copy_eight(void* to, const void* from) {
  *static_cast<uint4*>(to) = *static_cast<const uint4*>(from);
}

struct alignas(16) Eight {
  __device__ static Eight load(const void* from) {
    alignas(16) __half halves[8];
    copy_eight(halves, from);
    Eight result;
#pragma unroll
    for (int i = 0; i < 8; ++i) result.at[i] = __half2float(halves[i]);
    return result;
  }
  __device__ void store(void* to) const {
    alignas(16) __half halves[8];
#pragma unroll
    for (int i = 0; i < 8; ++i) halves[i] = __float2half_rn(at[i]);
    copy_eight(to, halves);
  }
  template <class Function>
  __device__ Eight map(Function function) const {
    Eight result;
#pragma unroll
    for (int i = 0; i < 8; ++i) result.at[i] = function(at[i]);
    return result;
  }
  template <class Function>
  __device__ float fold(float value, Function function) const {
#pragma unroll
    for (int i = 0; i < 8; ++i) value = function(value, at[i]);
    return value;
  }
  __device__ Eight operator+(Eight other) const {
#pragma unroll
    for (int i = 0; i < 8; ++i) other.at[i] += at[i];
    return other;
  }
  __device__ Eight operator*(float factor) const {
    return map([=](float x) { return x * factor; });
  }
  __device__ Eight relu() const {
    return map([](float x) { return x < 0 ? 0 : x; });
  }
  __device__ Eight gelu() const {
    return map(
        [](float x) { return x / (1 + __expf(-1.5957691216F * (x + 0.044715F * x * x * x))); });
  }
  __device__ float add_squares(float sum) const {
    return fold(sum, [](float total, float x) { return fmaf(x, x, total); });
  }

  float at[8];
};

/// From one lane's sum of squares; the whole warp must call it.
__device__ inline float inverse_rms(float squares, int channels) {
  return rsqrtf((squares + __shfl_xor_sync(~0U, squares, 1)) / static_cast<float>(channels) +
                1e-6F);
}

/// A warp's own shared memory.
struct alignas(32) WarpSpace {
  __device__ __half* own() { return &work[lane_row()][lane_column()]; }

  /// The lane's part of a result. It returns when all lanes are past their earlier use of `work`.
  __device__ Eight spread(const Sum& sum) {
    __syncwarp();
    wmma::store_matrix_sync(&staging[0][0], sum, 20, wmma::mem_row_major);
    __syncwarp();
    return *reinterpret_cast<const Eight*>(&staging[lane_row()][lane_column()]);
  }

  __half work[16][work_stride];
  float staging[16][20];
};

/// 16 tokens by 16 * N outputs.
template <int N>
struct Sums {
  __device__ Sums() {
#pragma unroll
    for (int n = 0; n < N; ++n) wmma::fill_fragment(tile[n], 0.0F);
  }

  /// Adds a * b over `depth` inputs, once all lanes have written their part of `a`.
  template <class Layout = wmma::row_major>
  __device__ void add(const __half* a, int a_stride, const __half* b, int b_stride, int depth) {
    constexpr bool by_rows = std::is_same_v<Layout, wmma::row_major>;
    __syncwarp();
#pragma unroll 2
    for (int k = 0; k < depth; k += 16) {
      wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> left;
      wmma::load_matrix_sync(left, a + k, a_stride);
#pragma unroll
      for (int n = 0; n < N; ++n) {
        wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, Layout> right;
        wmma::load_matrix_sync(right, b + (by_rows ? k * b_stride + 16 * n : 16 * n * b_stride + k),
                               b_stride);
        wmma::mma_sync(tile[n], left, right, tile[n]);
      }
    }
    __syncwarp();
  }

  /// The same for weights in global memory, from which a tile would be loaded 32 bits at a time.
  /// Each lane fetches 128 bits of the next tiles while the warp multiplies those in `staging`.
  __device__ void add_weighted(WarpSpace& space, const __half* a, int a_stride,
                               const __half* weights, int weight_stride, int depth) {
    constexpr int at_once = N % 2 == 0 ? 2 : 1;
    constexpr int staged_stride = sizeof(space.staging[0]) / 2;
    auto* staged = reinterpret_cast<__half*>(space.staging);
    weights += lane_row() * weight_stride + lane_column();
    uint4 next[at_once];
    const auto fetch = [&](int k, int n) {
#pragma unroll
      for (int i = 0; i < at_once; ++i)
        next[i] = __ldg(reinterpret_cast<const uint4*>(weights + k * weight_stride + 16 * (n + i)));
    };
    fetch(0, 0);
    __syncwarp();
#pragma unroll 1
    for (int k = 0; k < depth; k += 16) {
      wmma::fragment<wmma::matrix_a, 16, 16, 16, __half, wmma::row_major> left;
      wmma::load_matrix_sync(left, a + k, a_stride);
#pragma unroll
      for (int n = 0; n < N; n += at_once) {
#pragma unroll
        for (int i = 0; i < at_once; ++i)
          copy_eight(staged + lane_row() * staged_stride + 16 * i + lane_column(), &next[i]);
        if (n + at_once < N) fetch(k, n + at_once);
        if (n + at_once == N && k + 16 < depth) fetch(k + 16, 0);
        __syncwarp();
#pragma unroll
        for (int i = 0; i < at_once; ++i) {
          wmma::fragment<wmma::matrix_b, 16, 16, 16, __half, wmma::row_major> right;
          wmma::load_matrix_sync(right, staged + 16 * i, staged_stride);
          wmma::mma_sync(tile[n + i], left, right, tile[n + i]);
        }
        __syncwarp();
      }
    }
  }

  /// Calls `use(column, values)` with the lane's part of each tile.
  template <class Use>
  __device__ void each(WarpSpace& space, Use use) const {
#pragma unroll
    for (int n = 0; n < N; ++n) use(16 * n + lane_column(), space.spread(tile[n]));
  }

  Sum tile[N];
};

/// The token of this lane, in the block's window.
struct Token {
  __device__ explicit Token(const Tiling& tiling) : slot(16 * warp_index() + lane_row()) {
    const int column =
        8 * static_cast<int>(blockIdx.x) - tiling.shift_x + window_position(slot) % 8;
    const int row = 8 * static_cast<int>(blockIdx.y) - tiling.shift_y + window_position(slot) / 8;
    inside = column >= 0 && column < tiling.width && row >= 0 && row < tiling.height;
    x = reflect(column, tiling.width, tiling.period_x);
    y = reflect(row, tiling.height, tiling.period_y);
    fine = std::int64_t{y} * tiling.width + x;
    coarse = std::int64_t{y / 2} * (tiling.width / 2) + x / 2;
  }
  __device__ static int reflect(int index, int size, int period) {
    index = (index + 8 * period) % period;
    return index < size ? index : period - index;
  }

  int slot;
  bool inside;
  int x, y;  ///< Where it reads from.
  std::int64_t fine, coarse;
};

struct alignas(32) HeadSpace {
  __half keys[window_tokens][head_stride];
  __half values[window_tokens][head_stride];
};

struct AttentionSpace {
  HeadSpace head;
  WarpSpace warps[block_threads / 32];
};

/// Attends with the warp's queries, which are in its `work`, and leaves the result there. The block
/// must have passed a barrier since `head` was written.
__device__ inline void attend(WarpSpace& space, const HeadSpace& head, const __half* table,
                              bool position_only) {
  table += 16 * warp_index() * window_tokens;
  Sums<2> mixed;
  float factor = 1;
  if (position_only) {
    mixed.add(table, window_tokens, head.values[0], head_stride, window_tokens);
  } else {
    Sums<4> products;
    products.add<wmma::col_major>(space.work[0], work_stride, head.keys[0], head_stride,
                                  head_columns);
    Eight scores[4];
    float top = -INFINITY;
#pragma unroll
    for (int n = 0; n < 4; ++n) {
      scores[n] = space.spread(products.tile[n]) * rsqrtf(head_columns) +
                  Eight::load(table + lane_row() * window_tokens + 16 * n + lane_column());
      top = scores[n].fold(top, [](float a, float b) { return fmaxf(a, b); });
    }
    top = fmaxf(top, __shfl_xor_sync(~0U, top, 1));
    float total = 0;
#pragma unroll
    for (int n = 0; n < 4; ++n) {
      const Eight shares = scores[n].map([=](float score) { return __expf(score - top); });
      total = shares.fold(total, [](float a, float b) { return a + b; });
      shares.store(space.own() + 16 * n);
    }
    factor = 1 / (total + __shfl_xor_sync(~0U, total, 1));
    mixed.add(space.work[0], work_stride, head.values[0], head_stride, window_tokens);
  }
  mixed.each(space, [&](int column, Eight values) {
    (values * factor).store(&space.work[lane_row()][column]);
  });
}

}  // namespace kernelproof::window
