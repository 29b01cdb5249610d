// Buffers on a Vulkan device. The harness names memory by address, so each is given a range of the
// host's address space that maps nothing.
#pragma once

#include <cstddef>
#include <map>

#include "bench/devices/vulkan/context.hpp"

namespace kernelproof::vulkan {

struct Allocation {
  VkBuffer buffer{};
  std::size_t bytes = 0;
  std::byte* mapped = nullptr;  ///< Only if the host can reach it.
  Cleanup own_memory;
  Cleanup own_buffer;
};

/// Device-local, or else coherent memory of the host's. Throws ResourceError.
Allocation allocate_buffer(Context& context, std::size_t bytes, bool on_host);

class Memory {
 public:
  explicit Memory(Context& context) : context_(context) {}

  std::byte* allocate(std::size_t bytes);
  void release(std::byte* start);
  /// The buffer that holds an address, and what is left of it from there. Throws InputError.
  VkDescriptorBufferInfo locate(const void* address) const;

 private:
  Context& context_;
  std::map<const std::byte*, Allocation, std::greater<>> allocations_;
};

}  // namespace kernelproof::vulkan
