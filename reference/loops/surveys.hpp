// What the judge asks about a whole tensor. It is found where the tensor lies.
#pragma once

#include "reference/loops/loops.hpp"

namespace kernelproof {

/// These two are of the finite values.
Magnitude magnitude_of(const Tensor& values);
double root_mean_square(const Tensor& values);
ValueRange range_of(const Tensor& values);

// These stop at the first stretch that tells.

bool has_finite_value(const Tensor& values);
/// Whether there are two numbers that differ.
bool varies(const Tensor& values);
/// Whether all are whole, and none needs the last bit of its type.
bool holds_whole_numbers(const Tensor& values);
/// Whether that type has all the values.
bool fits_in(DType dtype, const Tensor& values);
bool is_all_poison(const Tensor& values);

}  // namespace kernelproof
