// The 16-bit floats, for storage. Their conversions are inline and have no branches, so that a loop
// over them can be vectorised. They round to nearest, ties to even.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>

namespace kernelproof {
namespace detail {

/// Cuts the value off, and makes the last bit odd if that lost anything. Rounding the result again,
/// to fewer bits, then gives what rounding once would have.
constexpr float cut_to_float(double value) {
  const auto near = static_cast<float>(value);
  const bool is_past = (near > value) == (value > 0);
  const auto bits = std::bit_cast<std::uint32_t>(near);
  return std::bit_cast<float>(near > value || near < value ? (bits - (is_past ? 1U : 0U)) | 1U
                                                           : bits);
}

/// Drops the last `Count` bits.
template <int Count>
constexpr std::uint32_t round_off(std::uint32_t bits) {
  return (bits + (1U << (Count - 1)) - 1 + (bits >> Count & 1U)) >> Count;
}

/// As the operator ?: would, which a compiler may not vectorise beside float arithmetic.
constexpr std::uint32_t pick(bool first, std::uint32_t a, std::uint32_t b) {
  return b ^ ((a ^ b) & (0U - static_cast<std::uint32_t>(first)));
}

inline constexpr std::uint32_t float_infinity = 0x7F800000U;

}  // namespace detail

/// IEEE binary16.
struct Float16 {
  Float16() = default;
  constexpr explicit Float16(double value) : Float16(detail::cut_to_float(value)) {}
  template <std::same_as<float> Float>
  constexpr explicit Float16(Float value) {
    const auto all = std::bit_cast<std::uint32_t>(value);
    const std::uint32_t size = all & 0x7FFFFFFFU;
    // Beside 0.5, a float's last bit is worth 2^-24, as is that of a subnormal here.
    const std::uint32_t small =
        std::bit_cast<std::uint32_t>(std::bit_cast<float>(size) + 0.5F) & 0x7FFU;
    const std::uint32_t finite =
        detail::pick(size < 113U << 23, small, detail::round_off<13>(size - rebias));
    const std::uint32_t beyond = detail::pick(size > detail::float_infinity, 0x7E00U, 0x7C00U);
    bits = static_cast<std::uint16_t>((all >> 16 & 0x8000U) |
                                      detail::pick(size < 143U << 23, finite, beyond));
  }

  constexpr explicit operator float() const {
    const std::uint32_t size = bits & 0x7FFFU;
    const auto small =
        std::bit_cast<std::uint32_t>(static_cast<float>(static_cast<int>(size)) * 0x1p-24F);
    const std::uint32_t finite = detail::pick(size < 0x400U, small, (size << 13) + rebias);
    const std::uint32_t beyond = detail::pick(size > 0x7C00U, 0x7FC00000U, detail::float_infinity);
    return std::bit_cast<float>((bits & 0x8000U) << 16 |
                                detail::pick(size < 0x7C00U, finite, beyond));
  }

  std::uint16_t bits = 0;

 private:
  static constexpr std::uint32_t rebias = (127U - 15U) << 23;
};

/// bfloat16: the upper half of a float.
struct BFloat16 {
  BFloat16() = default;
  constexpr explicit BFloat16(double value) : BFloat16(detail::cut_to_float(value)) {}
  template <std::same_as<float> Float>
  constexpr explicit BFloat16(Float value) {
    const auto all = std::bit_cast<std::uint32_t>(value);
    bits = static_cast<std::uint16_t>(detail::pick((all & 0x7FFFFFFFU) > detail::float_infinity,
                                                   (all >> 16 & 0x8000U) | 0x7FC0U,
                                                   detail::round_off<16>(all)));
  }

  constexpr explicit operator float() const {
    return std::bit_cast<float>(std::uint32_t{bits} << 16);
  }

  std::uint16_t bits = 0;
};

}  // namespace kernelproof
