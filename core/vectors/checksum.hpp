// Tells whether memory has changed, at the pace at which it can be read.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace kernelproof {

/// Of a share that lies at this offset in its buffer; the shares' sums are added. It reads the end
/// first, which is where a thread that is still at work has not been. It is never stored, since it
/// depends on the instruction set.
std::uint64_t checksum(std::span<const std::byte> memory, std::uint64_t offset);

}  // namespace kernelproof
