// Takes the place of the toolkit's <mma.h>, for 16x16x16 fp16 and bf16 products. Each lane keeps
// the rows and columns that its own eight results need. Every call but fill_fragment waits for the
// whole warp, which must agree on the address, and that must be aligned as the hardware demands.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cuda_runtime.h>

namespace nvcuda::wmma {

struct matrix_a;
struct matrix_b;
struct accumulator;
struct row_major;
struct col_major;
enum layout_t { mem_row_major };

template <class Use, int M, int N, int K, class T, class Layout = void>
struct fragment;

template <>
struct fragment<accumulator, 16, 16, 16, float> {
  float x[2][4];
};
template <class T>
struct fragment<matrix_a, 16, 16, 16, T, row_major> {
  float x[2][16];
};
template <class T, class Layout>
struct fragment<matrix_b, 16, 16, 16, T, Layout> {
  float x[16][4];
};

using ModelSum = fragment<accumulator, 16, 16, 16, float>;

}  // namespace nvcuda::wmma

namespace cuda_model {

inline int first_tile_row() { return lane() / 4 * 2; }
inline int first_tile_column() { return lane() % 4 * 4; }

inline void require_tile_address(const void* address, std::size_t stride_bytes) {
  const auto bits = reinterpret_cast<std::uintptr_t>(address);
  if (bits % 32 != 0 || stride_bytes % 16 != 0)
    fault(cudaErrorMisalignedAddress, "a matrix tile is misaligned");
  if (exchange(~0U, bits, 0) != bits)
    fault(cudaErrorIllegalInstruction, "a warp's lanes name different tiles");
}

/// Every fp16 value, by its bits. The toolkit's own conversion is slow on a host.
inline const std::vector<float> half_values = [] {
  std::vector<float> values;
  for (unsigned bits = 0; bits <= UINT16_MAX; ++bits)
    values.push_back(__half2float(__half_raw{static_cast<std::uint16_t>(bits)}));
  return values;
}();

inline float widen_half(const __half& half) { return half_values[__half_raw(half).x]; }
inline float widen_half(const __nv_bfloat16& half) { return __bfloat162float(half); }

}  // namespace cuda_model

namespace nvcuda::wmma {

inline void fill_fragment(ModelSum& sum, float value) {
  for (auto& row : sum.x) {
    for (float& each : row) each = value;
  }
}

template <class T>
void load_matrix_sync(fragment<matrix_a, 16, 16, 16, T, row_major>& a, const T* from,
                      unsigned stride) {
  cuda_model::require_tile_address(from, 2 * stride);
  from += cuda_model::first_tile_row() * stride;
  for (int row = 0; row < 2; ++row) {
    for (int k = 0; k < 16; ++k) a.x[row][k] = cuda_model::widen_half(from[row * stride + k]);
  }
}

template <class T, class Layout>
void load_matrix_sync(fragment<matrix_b, 16, 16, 16, T, Layout>& b, const T* from,
                      unsigned stride) {
  cuda_model::require_tile_address(from, 2 * stride);
  const unsigned k_step = std::is_same_v<Layout, row_major> ? stride : 1;
  const unsigned column_step = std::is_same_v<Layout, row_major> ? 1 : stride;
  from += cuda_model::first_tile_column() * column_step;
  for (int k = 0; k < 16; ++k) {
    for (int column = 0; column < 4; ++column)
      b.x[k][column] = cuda_model::widen_half(from[k * k_step + column * column_step]);
  }
}

template <class A, class B>
void mma_sync(ModelSum& result, const A& a, const B& b, const ModelSum& sum) {
  __syncwarp();
  for (int row = 0; row < 2; ++row) {
    for (int column = 0; column < 4; ++column) {
      float total = sum.x[row][column];
      for (int k = 0; k < 16; ++k) total += a.x[row][k] * b.x[k][column];
      result.x[row][column] = total;
    }
  }
}

inline void store_matrix_sync(float* to, const ModelSum& sum, unsigned stride,
                              layout_t /*layout*/) {
  cuda_model::require_tile_address(to, 4 * stride);
  for (int row = 0; row < 2; ++row) {
    std::memcpy(
        to + (cuda_model::first_tile_row() + row) * stride + cuda_model::first_tile_column(),
        sum.x[row], sizeof sum.x[row]);
  }
}

}  // namespace nvcuda::wmma
