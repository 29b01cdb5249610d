// Blocks of host memory. Large ones lie in huge pages, and are worked on by all cores.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace kernelproof {

inline bool is_large(std::size_t bytes) { return bytes >= std::size_t{4} << 20; }

/// Zeroed. Throws ResourceError.
std::shared_ptr<std::byte> allocate_bytes(std::size_t count);

/// The same for a block that is about to be written in full. It may hold anything.
std::shared_ptr<std::byte> allocate_unfilled(std::size_t count);

/// New pages cost more than the work that is done on them. While one of these lives, a large
/// unfilled block that is let go is kept for the next of its size. The kept and the used together
/// pass the most that has been in use by no more than 512 MiB.
class BlockReuse {
 public:
  BlockReuse();
  ~BlockReuse();
  BlockReuse(const BlockReuse&) = delete;
  BlockReuse& operator=(const BlockReuse&) = delete;
};

void copy_bytes(std::byte* to, std::span<const std::byte> from);
bool same_bytes(const std::byte* one, std::span<const std::byte> other);

}  // namespace kernelproof
