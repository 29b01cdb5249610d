// Memory for the CPU device: allocation, copies and cache eviction.
#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "bench/devices/device.hpp"

namespace kernelproof {

/// In huge pages where the system has them, with unmapped space on both sides, so that a stray
/// access far from a buffer crashes instead of landing in another.
DeviceMemory map_memory(std::size_t bytes);

/// Both addresses must be aligned to a cache line.
using CopyFunction = void (*)(std::byte* to, const std::byte* from, std::size_t bytes);
/// The C library's copy, and vector copies through the cache and past it.
std::vector<CopyFunction> copy_functions();

void fill_past_cache(std::span<std::byte> memory, std::byte value);

/// Reads one byte of each cache line.
void read_cache_lines(std::span<const std::byte> memory);
/// Writes back and drops each line from every cache. Returns false where the CPU cannot.
bool flush_cache_lines(std::span<const std::byte> memory);

/// The vector instruction set that run-time dispatch has chosen.
std::string simd_target_name();
std::string highway_version();

}  // namespace kernelproof
