// Looking up element types, and dispatching on them.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <limits>
#include <optional>
#include <string_view>

#include <cmath>
#include <kernelproof/tensor.hpp>

namespace kernelproof {

inline constexpr std::array all_dtypes = {
    DType::f16,        DType::bf16,       DType::f32,    DType::f64,    DType::i8,
    DType::u8,         DType::i16,        DType::u16,    DType::i32,    DType::u32,
    DType::i64,        DType::u64,        DType::f8e4m3, DType::f8e5m2, DType::boolean,
    DType::f8e4m3fnuz, DType::f8e5m2fnuz, DType::f8e8m0};

// What is constexpr here is so for CUDA's sake: a kernel may call it.

/// A normal one.
constexpr double power_of_two(int exponent) {
  return std::bit_cast<double>(static_cast<std::uint64_t>(exponent + 1023) << 52);
}

struct FloatFormat {
  int fraction_bits = 0;
  int least_exponent = 0;  ///< Of a normal value.
  double largest = 0;

  /// The largest relative error of rounding a normal value.
  constexpr double roundoff() const { return power_of_two(-fraction_bits - 1); }
  constexpr double least_normal() const { return power_of_two(least_exponent); }
  constexpr double least_value() const { return least_normal() * 2 * roundoff(); }
  /// Whether it is no finer than a 16-bit float.
  bool is_narrow() const { return fraction_bits <= 10; }
  auto operator<=>(const FloatFormat&) const = default;
};
/// For a type that `is_float`. A scale in E8M0 is chosen and not rounded, so that type counts as
/// being as fine as bfloat16.
FloatFormat float_format(DType dtype);
/// The format whose values both have.
FloatFormat coarser(const FloatFormat& a, const FloatFormat& b);

template <class T>
constexpr double as_double(T value) {
  if constexpr (std::is_class_v<T>) {
    return static_cast<float>(value);
  } else {
    return static_cast<double>(value);
  }
}

/// Integers saturate.
template <class T>
constexpr T rounded_to(double value) {
  if constexpr (std::is_integral_v<T>) {
    using Limits = std::numeric_limits<T>;
    if (std::isnan(value)) return 0;
    value = std::nearbyint(value);
    if (value <= static_cast<double>(Limits::min())) return Limits::min();
    if (value >= static_cast<double>(Limits::max())) return Limits::max();
  }
  return static_cast<T>(value);
}

/// The same for `count` elements, by vectors.
void widen_all(DType dtype, const std::byte* from, std::size_t count, double* into);
void narrow_all(DType dtype, const double* from, std::size_t count, std::byte* into);

/// Takes our names ("f32") and NumPy's or PyTorch's ("float32", "torch.half"), in any letter case.
std::optional<DType> parse_dtype(std::string_view name);

/// Calls `function` with a zero of the C++ type for `dtype`.
template <class Function>
constexpr auto with_type(DType dtype, Function&& function) {
  switch (dtype) {
    case DType::f16: return function(Float16{});
    case DType::bf16: return function(BFloat16{});
    case DType::f32: return function(float{});
    case DType::f64: return function(double{});
    case DType::i8: return function(std::int8_t{});
    case DType::u8: return function(std::uint8_t{});
    case DType::i16: return function(std::int16_t{});
    case DType::u16: return function(std::uint16_t{});
    case DType::i32: return function(std::int32_t{});
    case DType::u32: return function(std::uint32_t{});
    case DType::i64: return function(std::int64_t{});
    case DType::f8e4m3: return function(Float8E4M3{});
    case DType::f8e5m2: return function(Float8E5M2{});
    case DType::f8e4m3fnuz: return function(Float8<DType::f8e4m3fnuz>{});
    case DType::f8e5m2fnuz: return function(Float8<DType::f8e5m2fnuz>{});
    case DType::f8e8m0: return function(Float8<DType::f8e8m0>{});
    case DType::boolean: return function(Boolean{});
    case DType::u64: break;
  }
  return function(std::uint64_t{});
}

}  // namespace kernelproof
