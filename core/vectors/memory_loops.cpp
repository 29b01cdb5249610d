// Highway compiles this file once per instruction set.
#include "core/vectors/memory_loops.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/text/text.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/vectors/memory_loops.cpp"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/cache_control.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace kernelproof::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

template <bool PastCache>
void vector_copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  constexpr std::size_t line = 64;
  constexpr std::size_t ahead = 2048;
  const hn::CappedTag<std::uint32_t, line / 4> d;
  const std::size_t head = std::min(-reinterpret_cast<std::uintptr_t>(to) % line, bytes);
  const std::size_t whole = bytes - (bytes - head) % line;
  if (head > 0) std::memcpy(to, from, head);
  for (std::size_t at = head; at < whole; at += line) {
    __builtin_prefetch(from + at + ahead, 0, 3);
    if constexpr (!PastCache) __builtin_prefetch(to + at + ahead, 1, 3);
    for (std::size_t i = at; i < at + line; i += 4 * hn::Lanes(d)) {
      const auto words = hn::LoadU(d, reinterpret_cast<const std::uint32_t*>(from + i));
      auto* target = reinterpret_cast<std::uint32_t*>(to + i);
      PastCache ? hn::Stream(words, d, target) : hn::Store(words, d, target);
    }
  }
  std::memcpy(to + whole, from + whole, bytes - whole);
}

void cached_copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  vector_copy<false>(to, from, bytes);
}

void streaming_copy(std::byte* to, const std::byte* from, std::size_t bytes) {
  vector_copy<true>(to, from, bytes);
}

void streaming_fill(std::byte* to, std::byte value, std::size_t bytes) {
  const hn::CappedTag<std::uint32_t, 16> d;
  const auto words = hn::Set(d, 0x01010101U * static_cast<std::uint32_t>(value));
  const std::size_t head = std::min(-reinterpret_cast<std::uintptr_t>(to) % 64, bytes);
  const std::size_t whole = bytes - (bytes - head) % 64;
  std::memset(to, static_cast<int>(value), head);
  for (std::size_t at = head; at < whole; at += 4 * hn::Lanes(d))
    hn::Stream(words, d, reinterpret_cast<std::uint32_t*>(to + at));
  std::memset(to + whole, static_cast<int>(value), bytes - whole);
  hwy::FlushStream();
}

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
  std::size_t at = 0;
  for (; at + 128 <= whole; at += 128) {
    __builtin_prefetch(from + at + 2048, 0, 3);
    __builtin_prefetch(from + at + 2112, 0, 3);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 128; i += step) add(from + at + i);
  }
  for (; at < whole; at += step) add(from + at);
  add(last.data());
  return std::uint64_t{hn::GetLane(hn::SumOfLanes(d, high))} << 32 |
         hn::GetLane(hn::SumOfLanes(d, low));
}

std::string target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace kernelproof::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernelproof {

HWY_EXPORT(cached_copy);
HWY_EXPORT(streaming_copy);
HWY_EXPORT(streaming_fill);
HWY_EXPORT(sum_words);
HWY_EXPORT(target_name);

void copy_through_cache(std::byte* to, const std::byte* from, std::size_t bytes) {
  HWY_DYNAMIC_DISPATCH(cached_copy)(to, from, bytes);
}

void copy_past_cache(std::byte* to, const std::byte* from, std::size_t bytes) {
  start_copy_past_cache(to, from, bytes);
  finish_copies();
}

void start_copy_past_cache(std::byte* to, const std::byte* from, std::size_t bytes) {
  HWY_DYNAMIC_DISPATCH(streaming_copy)(to, from, bytes);
}

void finish_copies() { hwy::FlushStream(); }

void fill_past_cache(std::span<std::byte> memory, std::byte value) {
  HWY_DYNAMIC_DISPATCH(streaming_fill)(memory.data(), value, memory.size());
}

std::uint64_t checksum(std::span<const std::byte> memory, std::uint64_t offset) {
  return HWY_DYNAMIC_DISPATCH(sum_words)(memory.data(), memory.size(),
                                         static_cast<std::uint32_t>(offset / 4));
}

std::string simd_target_name() { return HWY_DYNAMIC_DISPATCH(target_name)(); }
std::string highway_version() { return fmt::format("{}.{}.{}", HWY_MAJOR, HWY_MINOR, HWY_PATCH); }

}  // namespace kernelproof
#endif
