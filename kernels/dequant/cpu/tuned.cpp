// Highway compiles this file once per instruction set. Each byte is widened once, and gives all the
// values whose bits it holds. The products are exact, so fusing a subtraction changes no bit.
#include "kernels/dequant/cpu/tuned.hpp"

#include <array>
#include <cstring>

#include <kernelproof/tensor.hpp>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/dequant/cpu/tuned.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kernelproof::quant::HWY_NAMESPACE {
namespace {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, 16>;
using Words = hn::RebindToSigned<Floats>;

HWY_INLINE hn::Vec<Words> widen(const std::uint8_t* bytes) {
  return hn::PromoteTo(Words(), hn::LoadU(hn::Rebind<std::uint8_t, Floats>(), bytes));
}

HWY_INLINE float factor_at(const std::uint8_t* bytes) {
  Float16 half;
  std::memcpy(&half.bits, bytes, 2);
  return static_cast<float>(half);
}

}  // namespace

void q4_k(const std::uint8_t* block, float* values, std::int64_t count) {
  const Floats d;
  for (const float* end = values + count; values != end; block += 144) {
    // The eight scales, and the eight minima, are unpacked four at a time.
    std::array<std::uint32_t, 3> packed{};
    std::memcpy(packed.data(), block + 4, 12);
    const auto six_bits = [&](int which) {
      const std::uint64_t later =
          (packed[2] >> 4 * which & 0x0F0F0F0FU) | (packed[which] >> 2 & 0x30303030U);
      return later << 32 | (packed[which] & 0x3F3F3F3FU);
    };
    std::uint64_t scales = six_bits(0);
    std::uint64_t minima = six_bits(1);
    const float scale_factor = factor_at(block);
    const float minimum_factor = factor_at(block + 2);
    for (const std::uint8_t* quants = block + 16; quants != block + 144;
         quants += 32, values += 64, scales >>= 16, minima >>= 16) {
      const auto low_scale = hn::Set(d, scale_factor * static_cast<float>(scales & 63));
      const auto high_scale = hn::Set(d, scale_factor * static_cast<float>(scales >> 8 & 63));
      const auto low_minimum = hn::Set(d, minimum_factor * static_cast<float>(minima & 63));
      const auto high_minimum = hn::Set(d, minimum_factor * static_cast<float>(minima >> 8 & 63));
      for (std::size_t i = 0; i < 32; i += hn::Lanes(d)) {
        const auto both = widen(quants + i);
        hn::StoreU(hn::MulSub(low_scale, hn::ConvertTo(d, hn::And(both, hn::Set(Words(), 15))),
                              low_minimum),
                   d, values + i);
        hn::StoreU(hn::MulSub(high_scale, hn::ConvertTo(d, hn::ShiftRight<4>(both)), high_minimum),
                   d, values + 32 + i);
      }
    }
  }
}

void q6_k(const std::uint8_t* block, float* values, std::int64_t count) {
  const Floats d;
  const auto nibble = hn::Set(Words(), 15);
  const auto top = hn::Set(Words(), 48);
  const auto centre = hn::Set(Words(), 32);
  for (const float* end = values + count; values != end; block += 210, values += 256) {
    const float factor = factor_at(block + 208);
    std::array<float, 16> scales{};
    for (std::size_t i = 0; i < scales.size(); ++i)
      scales[i] = factor * static_cast<float>(static_cast<std::int8_t>(block[192 + i]));
    for (std::size_t half = 0; half < 2; ++half) {
      for (std::size_t i = 0; i < 32; i += hn::Lanes(d)) {
        const auto first = widen(block + 64 * half + i);
        const auto second = widen(block + 64 * half + 32 + i);
        const auto tops = widen(block + 128 + 32 * half + i);
        const auto store = [&](std::size_t quarter, hn::Vec<Words> low,
                               hn::Vec<Words> high) HWY_ATTR {
          const std::size_t at = 128 * half + 32 * quarter + i;
          const auto quants = hn::Sub(hn::Or(low, hn::And(high, top)), centre);
          hn::StoreU(hn::Mul(hn::Set(d, scales[at / 16]), hn::ConvertTo(d, quants)), d,
                     values + at);
        };
        store(0, hn::And(first, nibble), hn::ShiftLeft<4>(tops));
        store(1, hn::And(second, nibble), hn::ShiftLeft<2>(tops));
        store(2, hn::ShiftRight<4>(first), tops);
        store(3, hn::ShiftRight<4>(second), hn::ShiftRight<2>(tops));
      }
    }
  }
}

}  // namespace kernelproof::quant::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernelproof::quant {

HWY_EXPORT(q4_k);
HWY_EXPORT(q6_k);

void tuned_q4_k(const void* blocks, float* values, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(q4_k)(static_cast<const std::uint8_t*>(blocks), values, count);
}

void tuned_q6_k(const void* blocks, float* values, std::int64_t count) {
  HWY_DYNAMIC_DISPATCH(q6_k)(static_cast<const std::uint8_t*>(blocks), values, count);
}

}  // namespace kernelproof::quant
#endif
