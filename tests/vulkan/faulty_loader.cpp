// Stands in for libvulkan.so.1. LOADER_FAULT says what goes wrong, and REAL_LOADER does the rest.
#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

#include <cstdint>
#include <cstdlib>
#include <fstream>
#include <map>
#include <string>
#include <string_view>

namespace {

PFN_vkVoidFunction real = nullptr;  // Of the one function that is replaced.

std::string_view fault() { return std::getenv("LOADER_FAULT"); }

VkResult wait_for_fences(VkDevice device, std::uint32_t count, const VkFence* fences, VkBool32 all,
                         std::uint64_t timeout_ns) {
  static int waits = 0;
  const VkResult result =
      reinterpret_cast<PFN_vkWaitForFences>(real)(device, count, fences, all, timeout_ns);
  if (++waits < 40) return result;
  if (fault() == "lost") return VK_ERROR_DEVICE_LOST;
  return timeout_ns < UINT64_MAX ? VK_TIMEOUT : result;
}

void get_properties(VkPhysicalDevice device, VkPhysicalDeviceProperties2* all) {
  reinterpret_cast<PFN_vkGetPhysicalDeviceProperties2>(real)(device, all);
  if (fault() == "old") all->properties.apiVersion = VK_API_VERSION_1_1;
  if (fault() == "small") all->properties.limits.maxStorageBufferRange = 1 << 16;
  for (auto* next = static_cast<VkBaseOutStructure*>(all->pNext); next != nullptr;
       next = next->pNext) {
    if (fault() != "plain" || next->sType != VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES)
      continue;
    reinterpret_cast<VkPhysicalDeviceSubgroupProperties*>(next)->supportedOperations =
        VK_SUBGROUP_FEATURE_BASIC_BIT;
  }
}

// With the fault `logged`, LOADER_LOG gets a line for each submission, with what its buffers hold.
namespace logged {

std::map<std::string, PFN_vkVoidFunction> functions;
std::map<VkCommandBuffer, std::string> contents;

VkResult begin(VkCommandBuffer buffer, const VkCommandBufferBeginInfo* info) {
  contents[buffer] =
      (info->flags & VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT) != 0 ? " once" : " again";
  return reinterpret_cast<PFN_vkBeginCommandBuffer>(functions["vkBeginCommandBuffer"])(buffer,
                                                                                       info);
}

void stamp(VkCommandBuffer buffer, VkPipelineStageFlagBits stage, VkQueryPool pool,
           std::uint32_t query) {
  contents[buffer] += " stamp";
  reinterpret_cast<PFN_vkCmdWriteTimestamp>(functions["vkCmdWriteTimestamp"])(buffer, stage, pool,
                                                                              query);
}

void dispatch(VkCommandBuffer buffer, std::uint32_t x, std::uint32_t y, std::uint32_t z) {
  contents[buffer] += " dispatch";
  reinterpret_cast<PFN_vkCmdDispatch>(functions["vkCmdDispatch"])(buffer, x, y, z);
}

VkResult submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* info, VkFence fence) {
  std::ofstream log(std::getenv("LOADER_LOG"), std::ios::app);
  log << (fence != VK_NULL_HANDLE && info->commandBufferCount > 0 ? "fenced:" : "bare:");
  for (std::uint32_t i = 0; i < info->commandBufferCount; ++i)
    log << contents[info->pCommandBuffers[i]] << ";";
  log << "\n";
  return reinterpret_cast<PFN_vkQueueSubmit>(functions["vkQueueSubmit"])(queue, count, info, fence);
}

}  // namespace logged

// Without these, each dispatch races with the one before it.
void skip_barrier() {}

}  // namespace

extern "C" PFN_vkVoidFunction vkGetInstanceProcAddr(VkInstance instance, const char* name) {
  static const auto address_of = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen(std::getenv("REAL_LOADER"), RTLD_NOW), "vkGetInstanceProcAddr"));
  const auto replace = [&](auto* function) {
    real = address_of(instance, name);
    return reinterpret_cast<PFN_vkVoidFunction>(function);
  };
  const std::string_view wanted = name;
  if (fault() == "lost" || fault() == "hung") {
    if (wanted == "vkWaitForFences") return replace(wait_for_fences);
  } else if (fault() == "logged") {
    logged::functions[name] = address_of(instance, name);
    if (wanted == "vkBeginCommandBuffer") return replace(logged::begin);
    if (wanted == "vkCmdWriteTimestamp") return replace(logged::stamp);
    if (wanted == "vkCmdDispatch") return replace(logged::dispatch);
    if (wanted == "vkQueueSubmit") return replace(logged::submit);
  } else if (fault() == "unordered") {
    if (wanted == "vkCmdPipelineBarrier") return replace(skip_barrier);
  } else if (wanted == "vkGetPhysicalDeviceProperties2") {
    return replace(get_properties);
  }
  return address_of(instance, name);
}
