// The softmax variants for Vulkan.
#pragma once

#include <vector>

#include <kernelproof/vulkan.hpp>

namespace kernelproof::softmax {

std::vector<Variant> vulkan_row_variants();
std::vector<Variant> vulkan_dag_variants();

}  // namespace kernelproof::softmax
