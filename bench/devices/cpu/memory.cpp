#include "bench/devices/cpu/memory.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "bench/devices/cpu/worker_pool.hpp"
#include "core/system/files.hpp"
#include "core/text/text.hpp"

#if defined(__x86_64__)
#include <cpuid.h>
#endif

namespace kernelproof {

DeviceMemory map_memory(std::size_t bytes) {
  constexpr std::size_t huge_page_bytes = std::size_t{2} << 20;
  const std::size_t reserved = bytes + 3 * huge_page_bytes;
  void* mapping = mmap(nullptr, reserved, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping != MAP_FAILED) {
    const std::size_t misalignment = reinterpret_cast<std::uintptr_t>(mapping) % huge_page_bytes;
    DeviceMemory memory(static_cast<std::byte*>(mapping) + 2 * huge_page_bytes - misalignment,
                        [=](std::byte* /*start*/) { munmap(mapping, reserved); });
    if (mprotect(memory.get(), bytes, PROT_READ | PROT_WRITE) == 0) {
      madvise(memory.get(), bytes, MADV_HUGEPAGE);
      return memory;
    }
  }
  throw ResourceError(
      fmt::format("cannot allocate {}: {}", bytes_text(bytes), system_error_text()));
}

void read_cache_lines(std::span<const std::byte> memory) {
  const volatile std::byte* bytes = memory.data();
  for (std::size_t at = 0; at < memory.size(); at += cache_line_bytes) {
    [[maybe_unused]] const std::byte value = bytes[at];
  }
}

bool flush_cache_lines([[maybe_unused]] std::span<const std::byte> memory) {
#if defined(__x86_64__)
  static const bool unordered = [] {
    unsigned unused = 0;
    unsigned features = 0;
    return __get_cpuid_count(7, 0, &unused, &features, &unused, &unused) != 0 &&
           (features & bit_CLFLUSHOPT) != 0;
  }();
  for (std::size_t at = 0; at < memory.size(); at += cache_line_bytes) {
    if (unordered) {
      asm volatile("clflushopt %0" : : "m"(memory[at]) : "memory");
    } else {
      __builtin_ia32_clflush(&memory[at]);
    }
  }
  __builtin_ia32_mfence();
  return true;
#else
  return false;
#endif
}

}  // namespace kernelproof
