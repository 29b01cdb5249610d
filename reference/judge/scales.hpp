// What rounding can do to each element of a float output. docs/reference/judge.md has the reasons.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/dtype.hpp"

namespace kernelproof {

/// The length of the last axis that is longer than 1.
std::int64_t row_length(const Shape& shape);

/// The size from which values are masks: of nearly one size, and far above all others. It is
/// infinite if there are none.
double least_mask(std::span<const double> exact);

struct Scales {
  std::vector<double> of_element;  ///< The root mean square error that rounding explains.
  std::vector<double> of_row;      ///< The median size of the elements that the inputs move.
  std::int64_t row = 1;            ///< Its length.
};

/// `control` may be empty. So may `moves`, and no scale is then larger than it would be with them.
Scales rounding_scales(const Tensor& exact, std::span<const double> control,
                       std::span<const double> moves, const FloatFormat& format);

}  // namespace kernelproof
