// Copies, fills and checksums by vectors, on one thread.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

namespace kernelproof {

void copy_through_cache(std::byte* to, const std::byte* from, std::size_t bytes);
void copy_past_cache(std::byte* to, const std::byte* from, std::size_t bytes);
/// The same for many small pieces, which other threads may not see before `finish_copies`.
void start_copy_past_cache(std::byte* to, const std::byte* from, std::size_t bytes);
void finish_copies();
void fill_past_cache(std::span<std::byte> memory, std::byte value);

/// Of a share that lies at this offset in its buffer; the shares' sums are added. It reads the end
/// first, which is where a thread that is still at work has not been. It is never stored, since it
/// depends on the instruction set.
std::uint64_t checksum(std::span<const std::byte> memory, std::uint64_t offset);

/// The vector instruction set that run-time dispatch has chosen.
std::string simd_target_name();
std::string highway_version();

}  // namespace kernelproof
