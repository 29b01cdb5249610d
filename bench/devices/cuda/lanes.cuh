// The names of core/vectors/doubles.hpp for a kernel, in which a vector is one thread's one value.
// Each operation rounds as the CPU's does.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#define KERNELPROOF_LOOP __device__ inline
#define HWY_ATTR

namespace kernelproof::cuda::lanes {

using Wide = double;

// clang-format off
namespace hn {
KERNELPROOF_LOOP Wide Add(Wide a, Wide b) { return a + b; }
KERNELPROOF_LOOP Wide Sub(Wide a, Wide b) { return a - b; }
KERNELPROOF_LOOP Wide Mul(Wide a, Wide b) { return a * b; }
KERNELPROOF_LOOP Wide Div(Wide a, Wide b) { return a / b; }
KERNELPROOF_LOOP Wide MulAdd(Wide a, Wide b, Wide c) { return fma(a, b, c); }
KERNELPROOF_LOOP Wide Max(Wide a, Wide b) { return a > b ? a : b; }
KERNELPROOF_LOOP Wide Min(Wide a, Wide b) { return a < b ? a : b; }
KERNELPROOF_LOOP Wide Neg(Wide v) { return -v; }
KERNELPROOF_LOOP Wide Abs(Wide v) { return fabs(v); }
KERNELPROOF_LOOP Wide Sqrt(Wide v) { return sqrt(v); }
KERNELPROOF_LOOP Wide Floor(Wide v) { return floor(v); }
KERNELPROOF_LOOP Wide CopySignToAbs(Wide size, Wide sign) { return copysign(size, sign); }
KERNELPROOF_LOOP bool Eq(Wide a, Wide b) { return a == b; }
KERNELPROOF_LOOP bool Lt(Wide a, Wide b) { return a < b; }
KERNELPROOF_LOOP bool Le(Wide a, Wide b) { return a <= b; }
KERNELPROOF_LOOP bool Gt(Wide a, Wide b) { return a > b; }
KERNELPROOF_LOOP bool IsNaN(Wide v) { return v != v; }
KERNELPROOF_LOOP bool And(bool a, bool b) { return a && b; }
KERNELPROOF_LOOP bool Or(bool a, bool b) { return a || b; }
KERNELPROOF_LOOP bool Not(bool a) { return !a; }
KERNELPROOF_LOOP Wide IfThenElse(bool which, Wide a, Wide b) { return which ? a : b; }
KERNELPROOF_LOOP Wide IfThenElseZero(bool which, Wide a) { return which ? a : 0; }
KERNELPROOF_LOOP Wide IfThenZeroElse(bool which, Wide b) { return which ? 0 : b; }
}  // namespace hn

KERNELPROOF_LOOP std::uint64_t bits_of(Wide v) { return std::bit_cast<std::uint64_t>(v); }
KERNELPROOF_LOOP int binade_of(Wide v) { return static_cast<int>(bits_of(v) << 1 >> 53); }

KERNELPROOF_LOOP Wide all(double value) { return value; }
KERNELPROOF_LOOP double sum_of_lanes(Wide v) { return v; }
KERNELPROOF_LOOP double max_of_lanes(Wide v) { return v; }
KERNELPROOF_LOOP bool all_true(bool which) { return which; }
KERNELPROOF_LOOP Wide counted(Wide count, bool which) { return which ? count + 1 : count; }
KERNELPROOF_LOOP bool is_finite(Wide v) { return fabs(v) < INFINITY; }
KERNELPROOF_LOOP Wide finite_or_zero(Wide v) { return is_finite(v) ? v : 0; }
KERNELPROOF_LOOP Wide binade_start(Wide v) { return std::bit_cast<Wide>(bits_of(v) & bits_of(INFINITY)); }
KERNELPROOF_LOOP Wide by_binade(const double* table, Wide v) { return table[binade_of(v)]; }
KERNELPROOF_LOOP Wide low_word(Wide v) { return static_cast<std::uint32_t>(bits_of(v)); }
// clang-format on

struct Place {
  __device__ Wide load(const double* from, double /*filler*/ = 0) const { return from[index]; }
  __device__ void store(Wide value, double* to) const { to[index] = value; }

  std::size_t index;
};

/// The threads of the grid take the elements in turn.
template <class Step>
KERNELPROOF_LOOP void for_each_vector(std::size_t size, const Step& step) {
  const std::size_t stride = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < size; i += stride)
    step(Place{i});
}

}  // namespace kernelproof::cuda::lanes
