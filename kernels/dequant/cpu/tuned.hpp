// Vectorised dequantizers. `count` values, in whole blocks, go from `blocks` to `values`.
#pragma once

#include <cstdint>

namespace kernelproof::quant {

void tuned_q4_k(const void* blocks, float* values, std::int64_t count);
void tuned_q6_k(const void* blocks, float* values, std::int64_t count);

}  // namespace kernelproof::quant
