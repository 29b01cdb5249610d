// The rows that a softmax kernel reads and writes.
#pragma once

#include <cstdint>

namespace kernelproof::softmax {

struct Rows {
  const float* input;
  float* output;
  const std::int64_t* offsets;
  std::int64_t count;
  std::int64_t cols;  ///< 0 if the rows differ in length.
  std::int64_t elements;
};

}  // namespace kernelproof::softmax
