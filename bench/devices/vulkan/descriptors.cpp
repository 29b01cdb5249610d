#include "bench/devices/vulkan/descriptors.hpp"

#include <algorithm>

namespace kernelproof::vulkan {

VkDescriptorSet Descriptors::get(VkDescriptorSetLayout layout,
                                 const std::vector<VkDescriptorBufferInfo>& places) {
  Key key{layout, {}};
  key.second.reserve(places.size());
  for (const VkDescriptorBufferInfo& place : places)
    key.second.emplace_back(place.buffer, place.offset, place.range);
  if (const auto found = made_.find(key); found != made_.end()) return found->second;

  const auto count = static_cast<std::uint32_t>(places.size());
  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, std::max(count, 1U)};
  VkDescriptorPool pool = KERNELPROOF_VK_CREATE(
      context_, DescriptorPool, pools_.emplace_back(),
      {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 1, &size});
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                         pool, 1, &layout};
  VkDescriptorSet set{};
  check(context_.vk.AllocateDescriptorSets(context_.device, &info, &set),
        "vkAllocateDescriptorSets");
  for (std::uint32_t i = 0; i < count; ++i) {
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set,
                                     .dstBinding = i,
                                     .descriptorCount = 1,
                                     .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                     .pBufferInfo = &places[i]};
    context_.vk.UpdateDescriptorSets(context_.device, 1, &write, 0, nullptr);
  }
  return made_[key] = set;
}

}  // namespace kernelproof::vulkan
