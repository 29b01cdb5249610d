// The window network's variants for Vulkan.
#pragma once

#include <kernelproof/vulkan.hpp>

#include "kernels/window/network.hpp"

namespace kernelproof::window {

VulkanLaunch vulkan_staged(Setup& setup, const Network& network);
VulkanLaunch vulkan_fused(Setup& setup, const Network& network);

}  // namespace kernelproof::window
