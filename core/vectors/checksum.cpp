// Highway compiles this file once per instruction set.
#include "core/vectors/checksum.hpp"

#include <array>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/vectors/checksum.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kernelproof::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Each word is mixed with its place, one to one, so that a change to any single word always shows.
std::uint64_t sum_words(const std::byte* from, std::size_t bytes, std::uint32_t first_word) {
  const hn::CappedTag<std::uint32_t, 16> d;
  const std::size_t step = 4 * hn::Lanes(d);
  const auto spread = hn::Set(d, 0x9E3779B1U);
  const auto stride = hn::Mul(hn::Set(d, hn::Lanes(d)), spread);
  auto place = hn::Mul(hn::Iota(d, first_word), spread);
  auto low = hn::Zero(d);
  auto high = hn::Zero(d);
  const auto add = [&](const void* words) HWY_ATTR {
    auto mixed = hn::Xor(hn::LoadU(d, static_cast<const std::uint32_t*>(words)), place);
    mixed = hn::Mul(hn::Xor(mixed, hn::ShiftRight<16>(mixed)), hn::Set(d, 0x85EBCA6BU));
    low = hn::Add(low, mixed);
    mixed = hn::Mul(hn::Xor(mixed, hn::ShiftRight<13>(mixed)), hn::Set(d, 0xC2B2AE35U));
    high = hn::Add(high, hn::Xor(mixed, hn::ShiftRight<16>(mixed)));
    place = hn::Add(place, stride);
  };
  // The end comes first: work that outlives its call is most likely still to be done there.
  const std::size_t whole = bytes == 0 ? 0 : (bytes - 1) / step * step;
  std::array<std::uint32_t, 16> last{};
  std::memcpy(last.data(), from + whole, bytes - whole);
  for (std::size_t at = 0; at < whole; at += step) {
    __builtin_prefetch(from + at + 2048, 0, 3);
    add(from + at);
  }
  add(last.data());
  return std::uint64_t{hn::GetLane(hn::SumOfLanes(d, high))} << 32 |
         hn::GetLane(hn::SumOfLanes(d, low));
}

}  // namespace kernelproof::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernelproof {

HWY_EXPORT(sum_words);

std::uint64_t checksum(std::span<const std::byte> memory, std::uint64_t offset) {
  return HWY_DYNAMIC_DISPATCH(sum_words)(memory.data(), memory.size(),
                                         static_cast<std::uint32_t>(offset / 4));
}

}  // namespace kernelproof
#endif
