// The rows that a softmax kernel reads and writes.
#pragma once

#include <cstdint>

namespace kernelproof::softmax {

/// T is float, Float16 or BFloat16. The arithmetic is always float32.
template <class T>
struct RowsOf {
  const T* input;
  T* output;
  const std::int64_t* offsets;
  std::int64_t count;
  std::int64_t cols;  ///< 0 if the rows differ in length.
  std::int64_t elements;
};

using Rows = RowsOf<float>;

}  // namespace kernelproof::softmax
