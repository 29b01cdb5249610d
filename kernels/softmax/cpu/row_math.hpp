// The vectorised kernels of `staged` and `fused`.
#pragma once

#include <tuple>

#include <kernelproof/cpu.hpp>

#include "kernels/softmax/buffers.hpp"

namespace kernelproof::softmax {

inline constexpr std::int64_t widest_in_groups = 256;
inline constexpr std::int64_t shared_piece = 1024;

/// One instruction set's functions. No result depends on alignment or on the range of rows given.
template <class T>
struct RowMath {
  using Stage = void (*)(const RowsOf<T>& rows, Range range, float* terms, float* by_row);
  Stage find_maxima, exponentiate, sum_rows, divide;

  /// `kept` is the caller's own and aligned. It holds the longest row and 1,024 more values.
  using Fused = void (*)(const RowsOf<T>& rows, Range range, float* kept);
  Fused any_rows;
  // These take rows of one length: up to `widest_in_groups`, or above it.
  Fused in_groups, pipelined, pipelined_past_cache;

  /// All workers share rows of one length, and give the bits of `any_rows`. `terms` has a place for
  /// each element, and `partials` two for each piece of a row.
  void (*shared_rows)(const RowsOf<T>& rows, const Worker& worker, float* terms, float* partials);
};

using AllRowMath = std::tuple<RowMath<float>, RowMath<Float16>, RowMath<BFloat16>>;
/// For the best instruction set of this CPU.
const AllRowMath& row_math();

}  // namespace kernelproof::softmax
