#include "bench/devices/vulkan/context.hpp"

#include <algorithm>

#include "bench/devices/backends.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace vulkan {
namespace {

VkPhysicalDevice physical_device(const Instance& vk, int index) {
  const std::vector<VkPhysicalDevice> all = vk.physical_devices();
  if (index >= std::ssize(all))
    throw ResourceError(fmt::format("the device vulkan:{} has gone", index));
  return all[index];
}

}  // namespace

Adapter::Adapter(const Instance& vk, VkPhysicalDevice physical, int index) : handle(physical) {
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  vk.GetPhysicalDeviceProperties2(handle, &all);
  const VkPhysicalDeviceProperties& properties = all.properties;
  limits = properties.limits;
  info = {.backend = "vulkan", .index = index, .name = printable(properties.deviceName)};
  info.software = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  preference = properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 0
               : info.software                                               ? 2
                                                                             : 1;
  if (properties.apiVersion < VK_API_VERSION_1_2) {
    obstacle = "it lacks Vulkan 1.2";
    return;
  }
  for (const VkExtensionProperties& offered :
       enumerate<VkExtensionProperties>([&](std::uint32_t*count, auto items) {
         vk.EnumerateDeviceExtensionProperties(handle, nullptr, count, items);
       })) {
    for (const char* name : {VK_KHR_SHADER_CLOCK_EXTENSION_NAME, "VK_KHR_portability_subset"}) {
      if (std::string_view(offered.extensionName) == name) extensions.push_back(name);
    }
  }
  VkPhysicalDeviceMaintenance3Properties sizes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
  VkPhysicalDeviceDriverProperties driver{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DRIVER_PROPERTIES,
                                          &sizes};
  VkPhysicalDeviceSubgroupProperties subgroups{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES, &driver};
  all.pNext = &subgroups;
  vk.GetPhysicalDeviceProperties2(handle, &all);
  max_allocation_bytes = sizes.maxMemoryAllocationSize;
  info.details = {
      {"driver", printable(fmt::format("{} {}", &driver.driverName[0], &driver.driverInfo[0]))},
      {"subgroup_size", std::to_string(subgroups.subgroupSize)},
      {"timestamp_period_ns", fmt::format("{}", limits.timestampPeriod)}};
  read_features(vk, subgroups.supportedOperations);

  vk.GetPhysicalDeviceMemoryProperties(handle, &memory);
  for (const VkMemoryHeap& heap : std::span(memory.memoryHeaps, memory.memoryHeapCount)) {
    if (info.software || (heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) == 0) continue;
    info.memory_bytes = std::max(info.memory_bytes, static_cast<std::int64_t>(heap.size));
  }
  const auto families = enumerate<VkQueueFamilyProperties>([&](std::uint32_t* count, auto items) {
    vk.GetPhysicalDeviceQueueFamilyProperties(handle, count, items);
  });
  const auto family = std::ranges::find_if(families, [](const VkQueueFamilyProperties& each) {
    return (each.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0 && each.timestampValidBits > 0;
  });
  if (family == families.end()) {
    obstacle = "it has no compute queue with timestamps";
    return;
  }
  queue_family = static_cast<std::uint32_t>(family - families.begin());
  timestamp_bits = family->timestampValidBits;
}

void Adapter::read_features(const Instance& vk, VkSubgroupFeatureFlags subgroups) {
  features.pNext = &features11;
  features11.pNext = &features12;
  if (std::ranges::count(extensions, std::string_view(VK_KHR_SHADER_CLOCK_EXTENSION_NAME)) > 0)
    features12.pNext = &clocks;
  vk.GetPhysicalDeviceFeatures2(handle, &features);
  features.features.robustBufferAccess = VK_FALSE;
  features12.bufferDeviceAddressCaptureReplay = VK_FALSE;
  const std::initializer_list<std::tuple<std::uint32_t, VkBool32, const char*>> needs = {
      {0, VK_TRUE, "matrices"},
      {1, VK_TRUE, "shaders"},
      {9, features12.shaderFloat16, "shaderFloat16"},
      {10, features.features.shaderFloat64, "shaderFloat64"},
      {11, features.features.shaderInt64, "shaderInt64"},
      {12, features12.shaderBufferInt64Atomics, "shaderBufferInt64Atomics"},
      {22, features.features.shaderInt16, "shaderInt16"},
      {39, features12.shaderInt8, "shaderInt8"},
      {61, subgroups & VK_SUBGROUP_FEATURE_BASIC_BIT, "subgroups"},
      {62, subgroups & VK_SUBGROUP_FEATURE_VOTE_BIT, "subgroup votes"},
      {63, subgroups & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT, "subgroup arithmetic"},
      {64, subgroups & VK_SUBGROUP_FEATURE_BALLOT_BIT, "subgroup ballots"},
      {65, subgroups & VK_SUBGROUP_FEATURE_SHUFFLE_BIT, "subgroup shuffles"},
      {66, subgroups & VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT, "relative subgroup shuffles"},
      {67, subgroups & VK_SUBGROUP_FEATURE_CLUSTERED_BIT, "clustered subgroup operations"},
      {68, subgroups & VK_SUBGROUP_FEATURE_QUAD_BIT, "quad operations"},
      {4433, features11.storageBuffer16BitAccess, "storageBuffer16BitAccess"},
      {4434, features11.uniformAndStorageBuffer16BitAccess, "uniformAndStorageBuffer16BitAccess"},
      {4435, features11.storagePushConstant16, "storagePushConstant16"},
      {4441, features11.variablePointersStorageBuffer, "variablePointersStorageBuffer"},
      {4442, features11.variablePointers, "variablePointers"},
      {4448, features12.storageBuffer8BitAccess, "storageBuffer8BitAccess"},
      {4449, features12.uniformAndStorageBuffer8BitAccess, "uniformAndStorageBuffer8BitAccess"},
      {4450, features12.storagePushConstant8, "storagePushConstant8"},
      {clock_capability, clocks.shaderDeviceClock, "shaderDeviceClock"},
      {5345, features12.vulkanMemoryModel, "vulkanMemoryModel"},
      {5346, features12.vulkanMemoryModelDeviceScope, "vulkanMemoryModelDeviceScope"}};
  for (const auto& [capability, offered, name] : needs)
    capabilities[capability] = {name, offered != VK_FALSE};
}

Context::Context(int index) : adapter(vk, physical_device(vk, index), index) {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue_info{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, adapter.queue_family, 1, &priority};
  const VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &adapter.features,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue_info,
      .enabledExtensionCount = static_cast<std::uint32_t>(adapter.extensions.size()),
      .ppEnabledExtensionNames = adapter.extensions.data()};
  check(vk.CreateDevice(adapter.handle, &info, nullptr, &device), "vkCreateDevice");
  own_device_ = Cleanup(nullptr, [this](void*) {
    if (!vk.abandoned) vk.DestroyDevice(device, nullptr);
  });
  vk.GetDeviceQueue(device, adapter.queue_family, 0, &queue);
}

}  // namespace vulkan

BackendReport probe_vulkan(int /*threads*/) {
  BackendReport report{"vulkan", {}, {}};
  std::map<int, int> preferences;  // By index.
  try {
    const vulkan::Instance vk;
    for (int index = 0; VkPhysicalDevice physical : vk.physical_devices()) {
      const vulkan::Adapter adapter(vk, physical, index++);
      if (adapter.obstacle.empty()) {
        report.devices.push_back(adapter.info);
        preferences[adapter.info.index] = adapter.preference;
      } else {
        report.obstacles.push_back(
            {fmt::format("the {} cannot be used: {}", adapter.info.name, adapter.obstacle),
             "update its driver"});
      }
    }
    if (report.devices.empty() && report.obstacles.empty()) {
      report.obstacles.push_back({"no Vulkan driver finds a device",
                                  "install your GPU's, or Debian's mesa-vulkan-drivers, which has "
                                  "the software device lavapipe"});
    }
  } catch (const Unavailable& error) {
    report.obstacles.push_back({error.what(), ""});
  }
  std::ranges::stable_sort(report.devices, {},
                           [&](const DeviceInfo& device) { return preferences.at(device.index); });
  return report;
}

}  // namespace kernelproof
