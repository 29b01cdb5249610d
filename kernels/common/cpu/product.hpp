// The vectorised matrix product of the CPU's networks.
#pragma once

#include <cstdint>

namespace kernelproof {

inline constexpr std::int64_t product_column_multiple = 16;

inline std::int64_t padded_columns(std::int64_t columns) {
  return (columns + product_column_multiple - 1) / product_column_multiple *
         product_column_multiple;
}

/// Rows of floats. They may overlap, as a convolution's windows do.
template <class Float>
struct Strided {
  Float* start;
  std::int64_t stride;

  Float* operator[](std::int64_t row) const { return start + row * stride; }
  Strided from(std::int64_t row, std::int64_t column = 0) const {
    return {(*this)[row] + column, stride};
  }
  operator Strided<const Float>() const {
    return {start, stride};
  }  // NOLINT(google-explicit-constructor)
};

struct ProductSize {
  std::int64_t rows;
  std::int64_t columns;  ///< A multiple of product_column_multiple.
  std::int64_t depth;
};

/// c += a * b. Each element is one chain of multiply-adds in the order of the depth, so its bits do
/// not depend on where it lies in c, or on c's size.
void add_product(Strided<const float> a, Strided<const float> b, Strided<float> c,
                 ProductSize size);

}  // namespace kernelproof
