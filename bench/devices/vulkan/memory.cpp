#include "bench/devices/vulkan/memory.hpp"

#include <sys/mman.h>

#include "core/text/text.hpp"

namespace kernelproof::vulkan {
namespace {

std::uint32_t memory_type(const VkPhysicalDeviceMemoryProperties& memory, std::uint32_t allowed,
                          bool on_host) {
  constexpr VkMemoryPropertyFlags shared =
      VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  // Reading back from uncached memory is very slow.
  for (const VkMemoryPropertyFlags wanted :
       on_host ? std::vector{shared | VK_MEMORY_PROPERTY_HOST_CACHED_BIT, shared}
               : std::vector<VkMemoryPropertyFlags>{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT}) {
    for (std::uint32_t type = 0; type < memory.memoryTypeCount; ++type) {
      if ((allowed >> type & 1) != 0 && (memory.memoryTypes[type].propertyFlags & wanted) == wanted)
        return type;
    }
  }
  throw ResourceError("the Vulkan device has no memory that is fit for a storage buffer");
}

}  // namespace

Allocation allocate_buffer(Context& context, std::size_t bytes, bool on_host) {
  const Instance& vk = context.vk;
  if (bytes > context.adapter.max_allocation_bytes) {
    throw ResourceError(fmt::format(
        "a buffer of {} is past the device's maxMemoryAllocationSize of {}; choose a smaller case",
        bytes_text(bytes), bytes_text(context.adapter.max_allocation_bytes)));
  }
  Allocation made{.bytes = bytes};
  made.buffer = KERNELPROOF_VK_CREATE(
      context, Buffer, made.own_buffer,
      {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
       .size = bytes,
       .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                VK_BUFFER_USAGE_TRANSFER_DST_BIT});
  VkMemoryRequirements needs{};
  vk.GetBufferMemoryRequirements(context.device, made.buffer, &needs);
  const VkMemoryAllocateInfo info{
      VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size,
      memory_type(context.adapter.memory, needs.memoryTypeBits, on_host)};
  VkDeviceMemory memory =
      context.create(vk.AllocateMemory, vk.FreeMemory, info, "vkAllocateMemory", made.own_memory);
  check(vk.BindBufferMemory(context.device, made.buffer, memory, 0), "vkBindBufferMemory");
  if (on_host) {
    check(vk.MapMemory(context.device, memory, 0, VK_WHOLE_SIZE, 0,
                       reinterpret_cast<void**>(&made.mapped)),
          "vkMapMemory");
  }
  return made;
}

std::byte* Memory::allocate(std::size_t bytes) {
  Allocation made = allocate_buffer(context_, bytes, false);
  void* start = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED) throw ResourceError("out of address space");
  allocations_.emplace(static_cast<std::byte*>(start), std::move(made));
  return static_cast<std::byte*>(start);
}

void Memory::release(std::byte* start) {
  munmap(start, allocations_.at(start).bytes);
  allocations_.erase(start);
}

VkDescriptorBufferInfo Memory::locate(const void* address) const {
  const auto* place = static_cast<const std::byte*>(address);
  const auto found = allocations_.lower_bound(place);
  if (found == allocations_.end() || place >= found->first + found->second.bytes) {
    throw InputError(
        "an address is not in a buffer of the device; take it from `data` or `allocate`");
  }
  const auto offset = static_cast<VkDeviceSize>(place - found->first);
  return {found->second.buffer, offset, found->second.bytes - offset};
}

}  // namespace kernelproof::vulkan
