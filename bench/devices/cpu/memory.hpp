// Memory for the CPU device: allocation and cache eviction.
#pragma once

#include <cstddef>
#include <span>

#include "bench/devices/device.hpp"

namespace kernelproof {

/// In huge pages where the system has them, with unmapped space on both sides, so that a stray
/// access far from a buffer crashes instead of landing in another.
DeviceMemory map_memory(std::size_t bytes);

/// Reads one byte of each cache line.
void read_cache_lines(std::span<const std::byte> memory);
/// Writes back and drops each line from every cache. Returns false where the CPU cannot.
bool flush_cache_lines(std::span<const std::byte> memory);

}  // namespace kernelproof
