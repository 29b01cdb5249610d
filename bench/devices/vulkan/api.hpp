// Vulkan's functions, from a loader that is opened at run time, and its instance.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <memory>
#include <mutex>
#include <string>
#include <vector>

// clang-format off
#define KERNELPROOF_VULKAN_FUNCTIONS(F) \
  F(AllocateCommandBuffers) F(AllocateDescriptorSets) F(AllocateMemory) F(BeginCommandBuffer) \
  F(BindBufferMemory) F(CmdBindDescriptorSets) F(CmdBindPipeline) F(CmdCopyBuffer) F(CmdDispatch) \
  F(CmdFillBuffer) F(CmdPipelineBarrier) F(CmdPushConstants) F(CmdResetQueryPool) \
  F(CmdWriteTimestamp) F(CreateBuffer) F(CreateCommandPool) F(CreateComputePipelines) \
  F(CreateDebugUtilsMessengerEXT) F(CreateDescriptorPool) F(CreateDescriptorSetLayout) \
  F(CreateDevice) F(CreateFence) F(CreatePipelineLayout) F(CreateQueryPool) F(CreateShaderModule) \
  F(DestroyBuffer) F(DestroyCommandPool) F(DestroyDebugUtilsMessengerEXT) \
  F(DestroyDescriptorPool) F(DestroyDescriptorSetLayout) F(DestroyDevice) F(DestroyFence) \
  F(DestroyInstance) F(DestroyPipeline) F(DestroyPipelineLayout) F(DestroyQueryPool) \
  F(DestroyShaderModule) F(EndCommandBuffer) F(EnumerateDeviceExtensionProperties) \
  F(EnumeratePhysicalDevices) F(FreeMemory) F(GetBufferMemoryRequirements) F(GetDeviceQueue) \
  F(GetPhysicalDeviceFeatures2) F(GetPhysicalDeviceMemoryProperties) \
  F(GetPhysicalDeviceProperties2) F(GetPhysicalDeviceQueueFamilyProperties) \
  F(GetQueryPoolResults) F(MapMemory) F(QueueSubmit) F(ResetFences) F(UpdateDescriptorSets) \
  F(WaitForFences)
// clang-format on

namespace kernelproof::vulkan {

/// Throws DeviceLost, ResourceError or else std::runtime_error, naming `call`, unless all is well.
void check(VkResult result, const char* call);

/// It points to nothing, and runs its deleter. Vulkan's handles are all released through one.
using Cleanup = std::shared_ptr<void>;

/// With KERNELPROOF_VULKAN_VALIDATE set, it has the validation layer on, synchronization included.
class Instance {
 public:
  /// Throws Unavailable with the cause before a semicolon, and the remedy after it.
  Instance();
  Instance(const Instance&) = delete;

  std::vector<VkPhysicalDevice> physical_devices() const;
  bool validates() const { return validates_; }
  /// Throws std::runtime_error if the layer has reported anything since the last call.
  void require_no_messages();
  /// Leaves everything alive, since a device that hangs still uses it.
  bool abandoned = false;

#define KERNELPROOF_DECLARE(name) PFN_vk##name name = nullptr;
  KERNELPROOF_VULKAN_FUNCTIONS(KERNELPROOF_DECLARE)
#undef KERNELPROOF_DECLARE

 private:
  void listen();

  VkInstance instance_ = nullptr;
  bool validates_ = false;
  std::mutex mutex_;
  std::string first_message_;
  Cleanup own_instance_;
  Cleanup own_messenger_;
};

/// The items of one of Vulkan's lists, which `get(count, items)` gives in two calls.
template <class Item, class Get>
std::vector<Item> enumerate(Get&& get) {
  std::uint32_t count = 0;
  get(&count, nullptr);
  std::vector<Item> items(count);
  get(&count, items.data());
  items.resize(count);
  return items;
}

}  // namespace kernelproof::vulkan
