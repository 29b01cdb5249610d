// The vectorised arithmetic of tiled softmax on the CPU, and of the encoder's attention.
#pragma once

#include <algorithm>
#include <cstdint>

namespace kernelproof::softmax {

struct Moments {
  float max;
  float sum;  ///< Of exp(x - max); 0 if all values are masked.
};

/// One instruction set's tasks A, B and C. No result depends on alignment.
struct VectorMath {
  Moments (*tile_moments)(const float* input, std::int64_t size);
  Moments (*merge_moments)(const float* maxima, const float* sums, std::int64_t tiles);
  void (*write_tile)(const float* input, float* output, std::int64_t size, Moments row);
  /// The same bits. Other threads may not see them before `flush`.
  void (*write_tile_past_cache)(const float* input, float* output, std::int64_t size, Moments row);
  void (*flush)();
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
