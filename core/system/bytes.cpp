#include "core/system/bytes.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <vector>

#include <kernelproof/error.hpp>

#include "core/system/parallel.hpp"
#include "core/text/text.hpp"
#include "core/vectors/memory_loops.hpp"

namespace kernelproof {
namespace {

// Blocks of several sizes take turns, and would push each other out.
constexpr std::size_t spare_bytes = std::size_t{512} << 20;
constexpr std::size_t word_bytes = 8;

struct Blocks {
  std::mutex mutex;
  int users = 0;
  std::size_t in_use = 0;
  std::size_t most_in_use = 0;
  std::vector<std::pair<std::size_t, std::shared_ptr<std::byte>>> kept;  // The oldest first.
};

// Never destroyed, since a block may be let go while the process ends.
Blocks& blocks() {
  static auto* const all = new Blocks;
  return *all;
}

std::shared_ptr<std::byte> take_block(std::size_t count) {
  Blocks& all = blocks();
  const std::scoped_lock lock(all.mutex);
  std::shared_ptr<std::byte> block;
  std::size_t held = all.in_use + count;
  all.most_in_use = std::max(all.most_in_use, held);
  for (const auto& each : all.kept) held += each.first;
  const auto is_fit = [&](const auto& each) { return each.first == count; };
  if (const auto fit = std::ranges::find_if(all.kept, is_fit); fit != all.kept.end()) {
    block = std::move(fit->second);
    all.kept.erase(fit);
  } else {
    while (held > all.most_in_use + spare_bytes) {
      held -= all.kept[0].first;
      all.kept.erase(all.kept.begin());
    }
    block = allocate_bytes(count);
  }
  all.in_use += count;
  return block;
}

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
  const std::size_t padding = is_large(count) ? getpagesize() : 1;
  const std::shared_ptr<void> block(std::calloc(count + padding, 1), &std::free);
  if (!block)
    throw ResourceError(fmt::format("out of memory for a tensor of {}", bytes_text(count)));
  std::byte* start = static_cast<std::byte*>(block.get());
  start += -reinterpret_cast<std::uintptr_t>(start) % padding;
  if (is_large(count)) madvise(start, count, MADV_HUGEPAGE);
  return {block, start};
}

std::shared_ptr<std::byte> allocate_unfilled(std::size_t count) {
  if (!is_large(count)) return allocate_bytes(count);
  std::shared_ptr<std::byte> block = take_block(count);
  return {block.get(), [block, count](std::byte* /*start*/) mutable {
            Blocks& all = blocks();
            const std::scoped_lock lock(all.mutex);
            all.in_use -= count;
            if (all.users > 0) all.kept.emplace_back(count, block);
            block.reset();  // A weak pointer may keep this function alive.
          }};
}

BlockReuse::BlockReuse() {
  const std::scoped_lock lock(blocks().mutex);
  if (blocks().users++ == 0) blocks().most_in_use = 0;
}

BlockReuse::~BlockReuse() {
  const std::scoped_lock lock(blocks().mutex);
  if (--blocks().users == 0) blocks().kept.clear();
}

void copy_bytes(std::byte* to, std::span<const std::byte> from) {
  for_byte_parts(from.size(), [&](std::size_t at, std::size_t length) {
    (is_large(from.size()) ? copy_past_cache : copy_through_cache)(to + at, &from[at], length);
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
