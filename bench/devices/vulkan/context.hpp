// One Vulkan device: what it can do, and its open handle.
#pragma once

#include <map>

#include "bench/devices/vulkan/api.hpp"
#include "store/run/records.hpp"

namespace kernelproof::vulkan {

/// SPIR-V's number for the capability of reading a shader clock.
inline constexpr std::uint32_t clock_capability = 5055;

struct Feature {
  const char* name;
  bool offered;
};

struct Adapter {
  Adapter(const Instance& vk, VkPhysicalDevice physical, int index);
  Adapter(const Adapter&) = delete;  // The features point to each other.

  VkPhysicalDevice handle;
  DeviceInfo info;
  std::string obstacle;  ///< Why it cannot be used; empty if it can.
  VkPhysicalDeviceLimits limits{};
  VkPhysicalDeviceMemoryProperties memory{};
  std::uint32_t queue_family = 0;
  std::uint32_t timestamp_bits = 0;
  std::size_t max_allocation_bytes = 0;
  int preference = 0;  ///< The least is a discrete GPU's.
  std::map<std::uint32_t, Feature>
      capabilities;  ///< All that a shader may ask for, by SPIR-V's number.

  // All that it offers is enabled, except for checks of bounds.
  std::vector<const char*> extensions;
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features features11{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features features12{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceShaderClockFeaturesKHR clocks{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CLOCK_FEATURES_KHR};

 private:
  void read_features(const Instance& vk, VkSubgroupFeatureFlags subgroups);
};

class Context {
 public:
  explicit Context(int index);

  /// Makes an object through `make`, one of the vkCreate functions, for as long as `owner` lives.
  template <class Info, class Handle>
  Handle create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                const std::type_identity_t<Info>& info, const char* call, Cleanup& owner) {
    Handle handle{};
    check(make(device, &info, nullptr, &handle), call);
    owner = own(handle, destroy);
    return handle;
  }
  template <class Handle>
  Cleanup own(Handle handle, void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*)) {
    return Cleanup(nullptr, [=, this](void*) {
      if (!vk.abandoned) destroy(device, handle, nullptr);
    });
  }

  Instance vk;
  const Adapter adapter;
  VkDevice device = nullptr;
  VkQueue queue = nullptr;

 private:
  Cleanup own_device_;
};

}  // namespace kernelproof::vulkan

/// KERNELPROOF_VK_CREATE(context, Fence, owner, info) calls vkCreateFence.
#define KERNELPROOF_VK_CREATE(context, Kind, owner, ...)                               \
  (context).create((context).vk.Create##Kind, (context).vk.Destroy##Kind, __VA_ARGS__, \
                   "vkCreate" #Kind, owner)
