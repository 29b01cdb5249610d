// Plain dequantizers, which give each value from its block's layout, with the bits that ggml gives.
#pragma once

#include <cstdint>
#include <vector>

#include <kernelproof/problem.hpp>

#include "store/tensors/gguf.hpp"

namespace kernelproof::quant {

struct Format {
  const GgmlType* type;
  void (*block)(const std::uint8_t* bytes, float* values);
  std::vector<int> scales;  ///< Where a block has the top 16 bits of a float.

  /// `count` must be whole blocks.
  void dequantize(const std::uint8_t* bytes, float* values, std::int64_t count) const;
};

const std::vector<Format>& formats();
/// Null if the type is not supported.
const Format* find_format(const GgmlType* type);

Problem dequant_problem();

}  // namespace kernelproof::quant
