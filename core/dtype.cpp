#include "core/dtype.hpp"

#include <algorithm>
#include <bit>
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
    {"f8e4m3", "float8_e4m3fn", "f8_e4m3"},
    {"f8e5m2", "float8_e5m2", "f8_e5m2"},
    {"bool", "bool_", "boolean"},
    {"f8e4m3fnuz", "float8_e4m3fnuz", "f8_e4m3fnuz"},
    {"f8e5m2fnuz", "float8_e5m2fnuz", "f8_e5m2fnuz"},
    {"f8e8m0", "float8_e8m0fnu", "f8_e8m0"},
}};

// Rounds once, straight from double. Gives the bits below the sign, which may pass the largest
// value's.
int round_magnitude(double magnitude, DType dtype) {
  const auto [fraction_bits, least_exponent, largest] = float_format(dtype);
  if (magnitude > 0x1p130) return INT32_MAX;
  const int exponent = std::max(std::ilogb(magnitude), least_exponent);
  // The leading 1, and any carry out of the fraction, add to the exponent field.
  const double significand = std::nearbyint(std::ldexp(magnitude, fraction_bits - exponent));
  return ((exponent - least_exponent) << fraction_bits) + static_cast<int>(significand);
}

// `overflow` and `nan` are bit patterns without a sign.
int round_to(DType dtype, double value, int overflow, int nan) {
  const int sign = std::signbit(value) ? 1 << (8 * dtype_bytes(dtype) - 1) : 0;
  return sign |
         (std::isnan(value) ? nan : std::min(round_magnitude(std::abs(value), dtype), overflow));
}

}  // namespace

std::string_view dtype_name(DType dtype) { return names.at(static_cast<std::size_t>(dtype)).brief; }

std::size_t dtype_bytes(DType dtype) {
  return with_type(dtype, [](auto zero) { return sizeof(zero); });
}

bool is_float(DType dtype) {
  return dtype != DType::boolean &&
         with_type(dtype, [](auto zero) { return !std::is_integral_v<decltype(zero)>; });
}

FloatFormat float_format(DType dtype) {
  switch (dtype) {
    case DType::f8e4m3: return {3, -6, 448};
    case DType::f8e5m2: return {2, -14, 57344};
    case DType::f8e4m3fnuz: return {3, -7, 240};
    case DType::f8e5m2fnuz: return {2, -15, 57344};
    case DType::f8e8m0: return {7, -127, 0x1p127};
    case DType::f16: return {10, -14, 65504};
    case DType::bf16: return {7, -126, 0x1.FEp127};
    case DType::f32: return {23, -126, 0x1.FFFFFEp127};
    default: return {52, -1022, 0x1.FFFFFFFFFFFFFp1023};
  }
}

FloatFormat coarser(const FloatFormat& a, const FloatFormat& b) {
  return {std::min(a.fraction_bits, b.fraction_bits), std::max(a.least_exponent, b.least_exponent),
          std::min(a.largest, b.largest)};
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

Float8E4M3::Float8E4M3(double value) : bits(round_to(DType::f8e4m3, value, 0x7F, 0x7F)) {}

Float8E4M3::operator float() const {
  const std::uint32_t magnitude = bits & 0x7FU;
  const float value = magnitude == 0x7FU ? std::numeric_limits<float>::quiet_NaN()
                                         : std::bit_cast<float>(magnitude << 20) * 0x1p120F;
  return (bits & 0x80U) != 0 ? -value : value;
}

Float8E5M2::Float8E5M2(double value) : bits(round_to(DType::f8e5m2, value, 0x7C, 0x7E)) {}

Float8E5M2::operator float() const {
  Float16 half;
  half.bits = static_cast<std::uint16_t>(bits << 8);
  return static_cast<float>(half);
}

template <DType D>
Float8<D>::Float8(double value) {
  if constexpr (D == DType::f8e8m0) {
    const double size = std::max(std::abs(value), 0x1p-127);
    bits = size < 0x1.8p127 ? 127 + std::ilogb(size / 0.75) : 0xFF;
  } else {  // Its NaN has the bits of a negative zero.
    const int magnitude = std::isnan(value) ? 0x80 : round_magnitude(std::abs(value), D);
    bits = std::min(magnitude, 0x80) | (value < 0 && magnitude > 0 ? 0x80 : 0);
  }
}

template <DType D>
Float8<D>::operator float() const {
  if (bits == (D == DType::f8e8m0 ? 0xFF : 0x80)) return std::numeric_limits<float>::quiet_NaN();
  if constexpr (D == DType::f8e8m0) return std::ldexp(1.0F, bits - 127);
  const auto [fraction_bits, least_exponent, largest] = float_format(D);
  const int above_least = std::max(((bits & 0x7F) >> fraction_bits) - 1, 0);
  const auto significand = static_cast<float>((bits & 0x7F) - (above_least << fraction_bits));
  return std::ldexp(bits < 0x80 ? significand : -significand,
                    least_exponent + above_least - fraction_bits);
}

template struct Float8<DType::f8e4m3fnuz>;
template struct Float8<DType::f8e5m2fnuz>;
template struct Float8<DType::f8e8m0>;

}  // namespace kernelproof
