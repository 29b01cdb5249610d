// Tensors in files, compared as streams.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "reference/gates/compare.hpp"
#include "store/tensors/tensor_file.hpp"

namespace kernelproof {

/// The shape in which places are named.
const Shape& common_shape(const TensorEntry& reference, const TensorEntry& actual);

TensorFigures compare_stored(const std::string& name, const TensorEntry& reference,
                             const TensorEntry& actual, Criterion criterion);

/// Gives the first `limit` values of both, in order, in blocks of 512.
using OnValues = std::function<void(std::int64_t first, std::span<const double> reference,
                                    std::span<const double> actual)>;
void read_values(const TensorEntry& reference, const TensorEntry& actual, const OnValues& on_values,
                 std::int64_t limit = INT64_MAX);

}  // namespace kernelproof
