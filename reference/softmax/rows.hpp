// What both softmax problems share: packed rows, their fixtures and the float64 gates.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include <kernelproof/problem.hpp>

#include "core/system/parallel.hpp"
#include "reference/softmax/row_loops.hpp"

namespace kernelproof::softmax {

inline constexpr Tolerance tolerance{1e-7, 2e-5};
inline constexpr double row_sum_tolerance = 2e-5;
inline constexpr std::int64_t tile_size = 1024;

/// The buffers `input`, `output` and `offsets`. `cols` is 0 if the rows differ in length.
Case rows_case(std::int64_t rows, std::int64_t cols, std::int64_t elements,
               DType dtype = DType::f32);
Tensor even_offsets(std::int64_t rows, std::int64_t cols);

/// Rows of every kind in turn. With few rows, fixture 0, which is the timed one, is all noise.
Tensors seeded_rows(const Case& spec, const Tensors& constants, std::uint64_t seed, int fixture);
/// Converts the user's values to float32 unless their type is to be kept, and refuses rows that
/// have no softmax.
UserCase adopt_rows(const UserInput& input);

/// The evidence's row offsets. Stored ones may be anything, so this throws InputError unless they
/// rise from 0 to the input's size.
std::span<const std::int64_t> row_offsets(const Evidence& evidence);
/// rows + 1 offsets, in tiles.
Tensor tile_offsets_for(const Tensor& offsets);

Parts parts_of_rows(std::span<const std::int64_t> offsets);

/// Of these elements, in float64. It leaves each one's exp(x - maximum) in `terms`.
ExactMoments moments(const Tensor& input, std::int64_t begin, std::int64_t end,
                     std::vector<double>& terms);

/// `reference`, `range` and `row_sums`. `allowed` is for float32; 16 bits get one unit in the last
/// place.
std::vector<Gate> output_gates(Tolerance allowed = tolerance);

}  // namespace kernelproof::softmax
