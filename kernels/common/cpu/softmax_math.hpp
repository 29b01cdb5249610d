// The vectorised arithmetic of the CPU's softmax kernels, and of the encoder's attention.
#pragma once

#include <algorithm>
#include <cstdint>

#include <kernelproof/cpu.hpp>

#include "kernels/common/softmax_rows.hpp"

namespace kernelproof::softmax {

struct Moments {
  float max;
  float sum;  ///< Of exp(x - max); 0 if all values are masked.
};

inline constexpr std::int64_t pipelined_multiple = 64;

/// One instruction set's functions. No result depends on alignment or on the range of rows given.
struct VectorMath {
  // The four stages, and all of them fused.
  void (*find_maxima)(const Rows& rows, Range range, float* maxima);
  void (*exponentiate)(const Rows& rows, Range range, const float* maxima);
  void (*sum_rows)(const Rows& rows, Range range, float* sums);
  void (*divide)(const Rows& rows, Range range, const float* sums);
  void (*fused)(const Rows& rows, Range range);

  // Fused, for rows of one length that is a multiple of `pipelined_multiple`. `kept` is an aligned
  // row of the caller's own. The second writes past the cache.
  void (*pipelined)(const Rows& rows, Range range, float* kept);
  void (*pipelined_past_cache)(const Rows& rows, Range range, float* kept);

  // The tasks A, B and C.
  Moments (*tile_moments)(const float* input, std::int64_t size);
  Moments (*merge_moments)(const float* maxima, const float* sums, std::int64_t tiles);
  void (*write_tile)(const float* input, float* output, std::int64_t size, Moments row);
};

/// For the best instruction set of this CPU.
const VectorMath& vector_math();

/// A fork costs about a microsecond, so a worker must get a few microseconds of work.
inline int useful_workers(std::int64_t elements, std::int64_t pieces) {
  constexpr std::int64_t least_share = 8192;
  return static_cast<int>(
      std::clamp<std::int64_t>(std::min(elements / least_share, pieces), 1, INT32_MAX));
}

}  // namespace kernelproof::softmax
