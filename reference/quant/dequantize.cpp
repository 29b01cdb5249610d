// Every product here is exact in float32, so no result depends on the order of its factors.
#include "reference/quant/dequantize.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace kernelproof::quant {
namespace {

using Bytes = const std::uint8_t*;

// A NaN keeps its payload and becomes quiet, as in the processors' own conversion.
float half_at(Bytes bytes) {
  Float16 half;
  std::memcpy(&half.bits, bytes, 2);
  const std::uint32_t bits = half.bits;
  if ((bits & 0x7FFFU) <= 0x7C00U) return static_cast<float>(half);
  return std::bit_cast<float>((bits & 0x8000U) << 16 | 0x7FC00000U | (bits & 0x3FFU) << 13);
}

// Field `index` of `bits` bits. The fields fill the lowest bits of `run` bytes, then the next bits
// of the same bytes, and go on to the next run when those are full.
int field(Bytes bytes, int index, int bits, int run) {
  const int per_run = run * 8 / bits;
  return bytes[index / per_run * run + index % run] >> (index % per_run / run * bits) &
         ((1 << bits) - 1);
}

void f32(Bytes block, float* values) { std::memcpy(values, block, 4); }
void f16(Bytes block, float* values) { *values = half_at(block); }
void bf16(Bytes block, float* values) {
  *values = std::bit_cast<float>(std::uint32_t{block[1]} << 24 | std::uint32_t{block[0]} << 16);
}

// A scale; a minimum, or else the quants are centred; perhaps 32 fifth bits; and 32 nibbles.
template <bool HasMinimum, int Bits>
void small_block(Bytes block, float* values) {
  const Bytes fifths = block + (HasMinimum ? 4 : 2);
  const Bytes nibbles = fifths + (Bits == 5 ? 4 : 0);
  const float scale = half_at(block);
  for (int i = 0; i < 32; ++i) {
    const int quant = field(nibbles, i, 4, 16) | (Bits == 5 ? field(fifths, i, 1, 1) << 4 : 0);
    values[i] = HasMinimum ? static_cast<float>(quant) * scale + half_at(block + 2)
                           : static_cast<float>(quant - (1 << (Bits - 1))) * scale;
  }
}

void q8_0(Bytes block, float* values) {
  const float scale = half_at(block);
  for (int i = 0; i < 32; ++i)
    values[i] = static_cast<float>(static_cast<std::int8_t>(block[2 + i])) * scale;
}

// 16 bytes with a scale and a minimum each, 256 quants of two bits, and the factors of both.
void q2_k(Bytes block, float* values) {
  const float scale = half_at(block + 80);
  const float minimum = half_at(block + 82);
  for (int i = 0; i < 256; ++i) {
    const int both = block[i / 16];
    values[i] =
        scale * static_cast<float>(both & 15) * static_cast<float>(field(block + 16, i, 2, 32)) -
        minimum * static_cast<float>(both >> 4);
  }
}

// 256 third bits, 256 quants of two bits, 16 scales of four and two bits, and their factor.
void q3_k(Bytes block, float* values) {
  const float factor = half_at(block + 108);
  for (int i = 0; i < 256; ++i) {
    const int scale = field(block + 96, i / 16, 4, 8) | field(block + 104, i / 16, 2, 4) << 4;
    const int quant = field(block + 32, i, 2, 32) | field(block, i, 1, 32) << 2;
    values[i] = factor * static_cast<float>(scale - 32) * static_cast<float>(quant - 4);
  }
}

// The factors of the scales and of the minima, eight of each in six bits, perhaps 256 fifth bits,
// and 256 nibbles. The last four scales and minima take their top bits from the first four's bytes.
template <int Bits>
void k_block(Bytes block, float* values) {
  const Bytes packed = block + 4;
  const Bytes nibbles = block + (Bits == 5 ? 48 : 16);
  for (int group = 0; group < 8; ++group) {
    const auto six_bits = [&](int which) {
      const int first = packed[4 * which + group % 4];
      return static_cast<float>(
          group < 4 ? first & 63 : (packed[4 + group] >> 4 * which & 15) | first >> 6 << 4);
    };
    const float scale = half_at(block) * six_bits(0);
    const float minimum = half_at(block + 2) * six_bits(1);
    for (int i = 32 * group; i < 32 * group + 32; ++i) {
      values[i] = scale * static_cast<float>(field(nibbles, i, 4, 32) |
                                             (Bits == 5 ? field(block + 16, i, 1, 32) << 4 : 0)) -
                  minimum;
    }
  }
}

// 256 nibbles, 256 top pairs of bits, 16 signed scales, and their factor.
void q6_k(Bytes block, float* values) {
  const float factor = half_at(block + 208);
  for (int i = 0; i < 256; ++i) {
    const int quant = field(block, i, 4, 64) | field(block + 128, i, 2, 32) << 4;
    values[i] = factor * static_cast<float>(static_cast<std::int8_t>(block[192 + i / 16])) *
                static_cast<float>(quant - 32);
  }
}

// A power of two, and 32 nibbles that are floats of one sign bit, two exponent bits and one more.
void mxfp4(Bytes block, float* values) {
  constexpr std::array doubled = {0, 1, 2, 3, 4, 6, 8, 12};
  const float half_scale = std::ldexp(1.0F, block[0] - 128);
  for (int i = 0; i < 32; ++i) {
    const int code = field(block + 1, i, 4, 16);
    values[i] =
        static_cast<float>(code < 8 ? doubled[code] : -doubled[code - 8]) * half_scale;  // No -0.
  }
}

// 32 nibbles, each of which picks one of sixteen unevenly spaced levels.
void uneven_levels(Bytes nibbles, float scale, float* values) {
  constexpr std::array<float, 16> levels = {-127, -104, -83, -65, -49, -35, -22, -10,
                                            1,    13,   25,  38,  53,  69,  89,  113};
  for (int i = 0; i < 32; ++i) values[i] = scale * levels[field(nibbles, i, 4, 16)];
}

void iq4_nl(Bytes block, float* values) { uneven_levels(block + 2, half_at(block), values); }

// A factor, eight scales of two and four bits, and their groups of nibbles.
void iq4_xs(Bytes block, float* values) {
  for (std::ptrdiff_t group = 0; group < 8; ++group) {
    const int scale = field(block + 4, static_cast<int>(group), 4, 1) |
                      field(block + 2, static_cast<int>(group), 2, 1) << 4;
    uneven_levels(block + 8 + 16 * group, half_at(block) * static_cast<float>(scale - 32),
                  values + 32 * group);
  }
}

}  // namespace

void Format::dequantize(const std::uint8_t* bytes, float* values, std::int64_t count) const {
  for (const float* end = values + count; values != end;
       values += type->block_values, bytes += type->block_bytes)
    block(bytes, values);
}

const std::vector<Format>& formats() {
  static const std::vector<Format> all = {{find_ggml_type("Q4_K"), k_block<4>, {0, 2}},
                                          {find_ggml_type("Q6_K"), q6_k, {208}},
                                          {find_ggml_type("Q4_0"), small_block<false, 4>, {0}},
                                          {find_ggml_type("Q4_1"), small_block<true, 4>, {0, 2}},
                                          {find_ggml_type("Q5_0"), small_block<false, 5>, {0}},
                                          {find_ggml_type("Q5_1"), small_block<true, 5>, {0, 2}},
                                          {find_ggml_type("Q8_0"), q8_0, {0}},
                                          {find_ggml_type("Q2_K"), q2_k, {80, 82}},
                                          {find_ggml_type("Q3_K"), q3_k, {108}},
                                          {find_ggml_type("Q5_K"), k_block<5>, {0, 2}},
                                          {find_ggml_type("MXFP4"), mxfp4, {}},
                                          {find_ggml_type("IQ4_NL"), iq4_nl, {0}},
                                          {find_ggml_type("IQ4_XS"), iq4_xs, {0}},
                                          {find_ggml_type("F16"), f16, {0}},
                                          {find_ggml_type("BF16"), bf16, {0}},
                                          {find_ggml_type("F32"), f32, {2}}};
  return all;
}

const Format* find_format(const GgmlType* type) {
  const auto found = std::ranges::find(formats(), type, &Format::type);
  return found != formats().end() ? &*found : nullptr;
}

}  // namespace kernelproof::quant
