#include "core/system/bytes.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>

#include <kernelproof/error.hpp>

#include "core/system/parallel.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t least_huge_bytes = std::size_t{4} << 20;
constexpr std::size_t word_bytes = 8;

// Calls `work(offset, length)`.
template <class Work>
void for_byte_parts(std::size_t count, const Work& work) {
  if (count == 0) return;
  Parts(static_cast<std::int64_t>((count + word_bytes - 1) / word_bytes))
      .each([&](std::size_t begin, std::size_t end) {
        work(begin * word_bytes, std::min(end * word_bytes, count) - begin * word_bytes);
      });
}

}  // namespace

std::shared_ptr<std::byte> allocate_bytes(std::size_t count) {
  // calloc, so that a large block's pages are touched once, by whoever fills it.
  std::shared_ptr<std::byte> block(static_cast<std::byte*>(std::calloc(count + 1, 1)), &std::free);
  if (!block)
    throw ResourceError(fmt::format("out of memory for a tensor of {}", bytes_text(count)));
  if (count >= least_huge_bytes) {
    const std::size_t skipped = -reinterpret_cast<std::uintptr_t>(block.get()) % getpagesize();
    madvise(block.get() + skipped, count - skipped, MADV_HUGEPAGE);
  }
  return block;
}

void copy_bytes(std::byte* to, std::span<const std::byte> from) {
  for_byte_parts(from.size(), [&](std::size_t at, std::size_t length) {
    std::memcpy(to + at, &from[at], length);
  });
}

bool same_bytes(const std::byte* one, std::span<const std::byte> other) {
  if (one == other.data()) return true;
  std::atomic<bool> same = true;
  for_byte_parts(other.size(), [&](std::size_t at, std::size_t length) {
    if (same && std::memcmp(one + at, &other[at], length) != 0) same = false;
  });
  return same;
}

}  // namespace kernelproof
