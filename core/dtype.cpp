#include "core/dtype.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

struct Names {
  std::string_view brief;
  std::string_view numpy;
  std::string_view alias;
};

// In the order of DType.
constexpr std::array<Names, all_dtypes.size()> names = {{
    {"f16", "float16", "half"},
    {"bf16", "bfloat16", "bf16"},
    {"f32", "float32", "fp32"},
    {"f64", "float64", "double"},
    {"i8", "int8", "i8"},
    {"u8", "uint8", "u8"},
    {"i16", "int16", "i16"},
    {"u16", "uint16", "u16"},
    {"i32", "int32", "i32"},
    {"u32", "uint32", "u32"},
    {"i64", "int64", "i64"},
    {"u64", "uint64", "u64"},
}};

// Rounds once, straight from double, to a 16-bit float with that many fraction bits.
std::uint16_t round_to_16_bits(double value, int fraction_bits) {
  const int bias = (1 << (14 - fraction_bits)) - 1;
  const int infinity = (2 * bias + 1) << fraction_bits;
  const int sign = std::signbit(value) ? 0x8000 : 0;
  const double magnitude = std::abs(value);
  int bits = infinity;
  if (std::isnan(value)) {
    bits |= 1 << (fraction_bits - 1);
  } else if (magnitude < std::ldexp(1.0, bias + 1)) {
    const int exponent = std::max(std::ilogb(magnitude), 1 - bias);
    // The leading 1, and any carry out of the fraction, add to the exponent field.
    const double significand = std::nearbyint(std::ldexp(magnitude, fraction_bits - exponent));
    bits = ((exponent + bias - 1) << fraction_bits) + static_cast<int>(significand);
  }
  return static_cast<std::uint16_t>(sign | bits);
}

}  // namespace

std::string_view dtype_name(DType dtype) { return names.at(static_cast<std::size_t>(dtype)).brief; }

std::size_t dtype_bytes(DType dtype) {
  return with_type(dtype, [](auto zero) { return sizeof(zero); });
}

bool is_float(DType dtype) {
  return with_type(dtype, [](auto zero) { return !std::is_integral_v<decltype(zero)>; });
}

std::optional<DType> parse_dtype(std::string_view name) {
  std::string wanted = lower_case(trim(name));
  if (wanted.starts_with("torch.")) wanted.erase(0, 6);
  if (wanted == "fp16") return DType::f16;
  for (const DType dtype : all_dtypes) {
    const Names& known = names.at(static_cast<std::size_t>(dtype));
    if (wanted == known.brief || wanted == known.numpy || wanted == known.alias) return dtype;
  }
  return std::nullopt;
}

Float16::Float16(double value) : bits(round_to_16_bits(value, 10)) {}

Float16::operator float() const {
  const std::uint32_t magnitude = bits & 0x7FFFU;
  // Read as a float32, the shifted bits are the value times 2^-112, subnormals included.
  float value = std::bit_cast<float>(magnitude << 13) * 0x1p112F;
  if (magnitude == 0x7C00U) value = std::numeric_limits<float>::infinity();
  if (magnitude > 0x7C00U) value = std::numeric_limits<float>::quiet_NaN();
  return (bits & 0x8000U) != 0 ? -value : value;
}

BFloat16::BFloat16(double value) : bits(round_to_16_bits(value, 7)) {}

BFloat16::operator float() const { return std::bit_cast<float>(std::uint32_t{bits} << 16); }

}  // namespace kernelproof
