// The vectorised arithmetic of tiled softmax on the CPU, and of the encoder's attention.
#pragma once

#include <algorithm>
#include <cstdint>

namespace kernelproof::softmax {

struct Moments {
  float max;
  float sum;  ///< Of exp(x - max); 0 if all values are masked.
};

/// exp(x - max) * factor.
struct Scaling {
  float max;
  float factor;
};

/// One instruction set's tasks A, B and C. No result depends on alignment, or on the way in which a
/// tile is written.
struct VectorMath {
  /// Leaves each exp(x - max) in `terms`, unless that is null.
  Moments (*tile_moments)(const float* input, std::int64_t size, float* terms);
  /// Leaves in `factors` what each tile's terms are to be multiplied by.
  Moments (*merge_moments)(const float* maxima, const float* sums, std::int64_t tiles,
                           float* factors);
  /// Takes the terms if they were kept, and else computes them again.
  using Write = void (*)(const float* input, const float* terms, float* output, std::int64_t size,
                         Scaling scaling);
  Write write_tile;
  Write write_tile_past_cache;  ///< Other threads may not see it before `flush`.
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
