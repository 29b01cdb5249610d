// Blocks of host memory. Large ones lie in huge pages, and are worked on by all cores.
#pragma once

#include <cstddef>
#include <memory>
#include <span>

namespace kernelproof {

/// Zeroed. Throws ResourceError.
std::shared_ptr<std::byte> allocate_bytes(std::size_t count);

void copy_bytes(std::byte* to, std::span<const std::byte> from);
bool same_bytes(const std::byte* one, std::span<const std::byte> other);

}  // namespace kernelproof
