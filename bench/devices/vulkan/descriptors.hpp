// A descriptor set for each way in which buffers are bound. Sets are made once and never changed,
// so any command buffer may keep them.
#pragma once

#include <deque>
#include <map>
#include <tuple>

#include "bench/devices/vulkan/context.hpp"

namespace kernelproof::vulkan {

class Descriptors {
 public:
  explicit Descriptors(Context& context) : context_(context) {}

  VkDescriptorSet get(VkDescriptorSetLayout layout,
                      const std::vector<VkDescriptorBufferInfo>& places);
  /// For when a buffer is destroyed, since a later one may get its handle.
  void forget() { made_.clear(); }

 private:
  using Key = std::pair<VkDescriptorSetLayout,
                        std::vector<std::tuple<VkBuffer, VkDeviceSize, VkDeviceSize>>>;

  Context& context_;
  std::deque<Cleanup> pools_;
  std::map<Key, VkDescriptorSet> made_;
};

}  // namespace kernelproof::vulkan
