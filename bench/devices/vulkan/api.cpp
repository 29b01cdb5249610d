#include "bench/devices/vulkan/api.hpp"

#include <cstdio>
#include <cstdlib>
#include <utility>

#include <kernelproof/shared_library.hpp>

#include "bench/devices/device.hpp"
#include "core/text/text.hpp"

namespace kernelproof::vulkan {
namespace {

constexpr const char* validation_layer = "VK_LAYER_KHRONOS_validation";

PFN_vkGetInstanceProcAddr open_loader() {
  try {
    return SharedLibrary("libvulkan.so.1")
        .function<std::remove_pointer_t<PFN_vkGetInstanceProcAddr>>("vkGetInstanceProcAddr");
  } catch (const Unavailable&) {
    throw Unavailable(
        "no Vulkan loader, libvulkan.so.1 (Debian: libvulkan1 and mesa-vulkan-drivers)");
  }
}

}  // namespace

void check(VkResult result, const char* call) {
  switch (result) {
    case VK_SUCCESS: return;
    case VK_ERROR_DEVICE_LOST:
      throw DeviceLost(fmt::format(
          "the Vulkan device was lost in {}, as after a shader's fault or a driver's reset", call));
    case VK_ERROR_OUT_OF_HOST_MEMORY:
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
      throw ResourceError(fmt::format("{} ran out of memory; choose a smaller case", call));
    default:
      throw std::runtime_error(
          fmt::format("{} failed with VkResult {}", call, static_cast<int>(result)));
  }
}

Instance::Instance() {
  const PFN_vkGetInstanceProcAddr address_of = open_loader();
  const char* wanted = std::getenv("KERNELPROOF_VULKAN_VALIDATE");
  validates_ = wanted != nullptr && *wanted != 0 && std::string_view(wanted) != "0";
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .pApplicationName = "kernelproof",
                                      .apiVersion = VK_API_VERSION_1_2};
  const VkValidationFeatureEnableEXT synchronization =
      VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  const VkValidationFeaturesEXT features{VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, nullptr, 1,
                                         &synchronization};
  const std::array extensions = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                 VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
  VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &application};
  if (validates_)
    info = {info.sType,        &features,        0, &application, 1, &validation_layer,
            extensions.size(), extensions.data()};
  const VkResult result = reinterpret_cast<PFN_vkCreateInstance>(
      address_of(nullptr, "vkCreateInstance"))(&info, nullptr, &instance_);
  if (result == VK_ERROR_LAYER_NOT_PRESENT) {
    throw Unavailable(
        "no validation layer; install it (Debian: vulkan-validationlayers), or unset "
        "KERNELPROOF_VULKAN_VALIDATE");
  }
  if (result != VK_SUCCESS) {
    throw Unavailable(
        "no Vulkan driver; install your GPU's, or Debian's mesa-vulkan-drivers, which has the "
        "software device lavapipe");
  }
#define KERNELPROOF_LOAD(name) \
  name = reinterpret_cast<PFN_vk##name>(address_of(instance_, "vk" #name));
  KERNELPROOF_VULKAN_FUNCTIONS(KERNELPROOF_LOAD)
#undef KERNELPROOF_LOAD
  own_instance_ = Cleanup(nullptr, [this](void*) {
    if (!abandoned) DestroyInstance(instance_, nullptr);
  });
  if (GetPhysicalDeviceProperties2 == nullptr)
    throw Unavailable("the Vulkan loader is too old; install one for Vulkan 1.2");
  if (validates_) listen();
}

void Instance::listen() {
  const auto on_message =
      [](VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
         const VkDebugUtilsMessengerCallbackDataEXT* data, void* user) -> VkBool32 {
    auto& self = *static_cast<Instance*>(user);
    const std::lock_guard lock(self.mutex_);
    std::fprintf(stderr, "%s\n", data->pMessage);
    if (self.first_message_.empty())
      self.first_message_ = printable(std::string_view(data->pMessage).substr(0, 400));
    return VK_FALSE;
  };
  const VkDebugUtilsMessengerCreateInfoEXT info{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                     VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = on_message,
      .pUserData = this};
  VkDebugUtilsMessengerEXT messenger{};
  check(CreateDebugUtilsMessengerEXT(instance_, &info, nullptr, &messenger),
        "vkCreateDebugUtilsMessengerEXT");
  own_messenger_ = Cleanup(nullptr, [this, messenger](void*) {
    DestroyDebugUtilsMessengerEXT(instance_, messenger, nullptr);
  });
}

std::vector<VkPhysicalDevice> Instance::physical_devices() const {
  return enumerate<VkPhysicalDevice>([this](std::uint32_t* count, VkPhysicalDevice* items) {
    if (EnumeratePhysicalDevices(instance_, count, items) < 0) *count = 0;
  });
}

void Instance::require_no_messages() {
  const std::lock_guard lock(mutex_);
  if (first_message_.empty()) return;
  throw std::runtime_error("the validation layer reports: " + std::exchange(first_message_, {}));
}

}  // namespace kernelproof::vulkan
