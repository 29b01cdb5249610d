#include "store/tensors/element_codes.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

ElementCode integer_code(std::string_view name, int bits, bool is_signed) {
  ElementCode code{name, is_signed ? DType::i8 : DType::u8};
  for (int stored = 0; stored < 256; ++stored) {
    const int low = stored % (1 << bits);
    code.bytes.at(stored) = std::byte(low - (is_signed ? (low >> (bits - 1)) << bits : 0));
  }
  return code;
}

// The floats of the Open Compute Project's microscaling formats have neither infinities nor NaN.
ElementCode float_code(std::string_view name, int exponent_bits, int fraction_bits) {
  ElementCode code{name, DType::f8e4m3};
  const int bias = (1 << (exponent_bits - 1)) - 1;
  for (int stored = 0; stored < 256; ++stored) {
    const int exponent = (stored >> fraction_bits) % (1 << exponent_bits);
    const int significand = stored % (1 << fraction_bits) + (exponent > 0 ? 1 << fraction_bits : 0);
    const double size = std::ldexp(significand, std::max(exponent, 1) - bias - fraction_bits);
    const bool is_negative = (stored >> (exponent_bits + fraction_bits)) != 0;
    code.bytes.at(stored) = std::byte{Float8E4M3(is_negative ? -size : size).bits};
  }
  return code;
}

}  // namespace

const ElementCode* find_element_code(std::string_view name) {
  static const std::vector<ElementCode> codes = {
      integer_code("int4", 4, true),     integer_code("uint4", 4, false),
      integer_code("int2", 2, true),     integer_code("uint2", 2, false),
      float_code("float4_e2m1fn", 2, 1), float_code("float6_e2m3fn", 2, 3),
      float_code("float6_e3m2fn", 3, 2)};
  const std::string wanted = lower_case(trim(name));
  const auto found =
      std::ranges::find(codes, wanted == "f4" ? "float4_e2m1fn" : wanted, &ElementCode::name);
  return found != codes.end() ? &*found : nullptr;
}

}  // namespace kernelproof
