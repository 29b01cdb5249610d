// Copies and fills by vectors. Highway compiles this file once per instruction set.
#include <algorithm>
#include <cstring>

#include "bench/devices/cpu/memory.hpp"
#include "core/text/text.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "bench/devices/cpu/vector_copy.cpp"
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
  const std::size_t whole = bytes - bytes % line;
  for (std::size_t at = 0; at < whole; at += line) {
    __builtin_prefetch(from + at + ahead, 0, 3);
    if constexpr (!PastCache) __builtin_prefetch(to + at + ahead, 1, 3);
    for (std::size_t i = at; i < at + line; i += 4 * hn::Lanes(d)) {
      const auto words = hn::Load(d, reinterpret_cast<const std::uint32_t*>(from + i));
      auto* target = reinterpret_cast<std::uint32_t*>(to + i);
      PastCache ? hn::Stream(words, d, target) : hn::Store(words, d, target);
    }
  }
  std::memcpy(to + whole, from + whole, bytes - whole);
  if constexpr (PastCache) hwy::FlushStream();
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

std::vector<CopyFunction> vector_copies() { return {&vector_copy<false>, &vector_copy<true>}; }
std::string target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace kernelproof::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernelproof {

HWY_EXPORT(vector_copies);
HWY_EXPORT(streaming_fill);
HWY_EXPORT(target_name);

void fill_past_cache(std::span<std::byte> memory, std::byte value) {
  HWY_DYNAMIC_DISPATCH(streaming_fill)(memory.data(), value, memory.size());
}

std::vector<CopyFunction> copy_functions() {
  std::vector<CopyFunction> functions = HWY_DYNAMIC_DISPATCH(vector_copies)();
  functions.push_back([](std::byte* to, const std::byte* from, std::size_t bytes) {
    std::memcpy(to, from, bytes);
  });
  return functions;
}

std::string simd_target_name() { return HWY_DYNAMIC_DISPATCH(target_name)(); }
std::string highway_version() { return fmt::format("{}.{}.{}", HWY_MAJOR, HWY_MINOR, HWY_PATCH); }

}  // namespace kernelproof
#endif
