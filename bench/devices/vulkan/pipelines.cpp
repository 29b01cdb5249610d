#include "bench/devices/vulkan/pipelines.hpp"

#include <algorithm>
#include "bench/devices/vulkan/shader_needs.hpp"
#include "core/text/text.hpp"

namespace kernelproof::vulkan {
namespace {

constexpr std::uint32_t push_bytes = 128;

void require_capabilities(const Adapter& adapter, const ShaderNeeds& needs) {
  static const std::map<std::uint32_t, const char*> well_known = {
      {5357, "cooperative matrices"},    {6022, "cooperative matrices"},
      {5347, "buffer device addresses"}, {5612, "float atomics"},
      {6033, "float atomics"},           {6034, "float atomics"},
      {6095, "float atomics"},           {6019, "integer dot products"}};
  for (const std::uint32_t capability : needs.capabilities) {
    const auto known = adapter.capabilities.find(capability);
    if (known == adapter.capabilities.end()) {
      throw Unavailable(
          fmt::format("a shader needs what kernelproof does not enable: {} (SPIR-V capability {}; "
                      "extensions: {})",
                      well_known.contains(capability) ? well_known.at(capability) : "a feature",
                      capability, list_text(needs.extensions)));
    }
    if (!known->second.offered)
      throw Unavailable(
          fmt::format("a shader needs a feature that the device lacks: {}", known->second.name));
  }
}

void require_fit(const Adapter& adapter, const Shader& shader, std::uint32_t bindings) {
  const ShaderNeeds needs = needs_of(shader);
  const VkPhysicalDeviceLimits& limits = adapter.limits;
  require_capabilities(adapter, needs);
  if (!needs.other_descriptor.empty())
    throw Unavailable(
        fmt::format("a shader's {}, but kernelproof binds only storage buffers, in set 0",
                    needs.other_descriptor));
  if (needs.bindings > bindings)
    throw InputError(fmt::format("a shader has the binding {}, but is given only {} buffers",
                                 needs.bindings - 1, bindings));
  if (needs.push_bytes > push_bytes)
    throw Unavailable(
        fmt::format("a shader has {} bytes of push constants, but kernelproof gives {}",
                    needs.push_bytes, push_bytes));
  require_within(bindings, limits.maxPerStageDescriptorStorageBuffers, "buffers in a shader",
                 "maxPerStageDescriptorStorageBuffers");
  const auto [x, y, z] = needs.group_size;
  require_within(std::max<std::uint64_t>(shader.threads, x * y * z),
                 limits.maxComputeWorkGroupInvocations, "threads in a workgroup",
                 "maxComputeWorkGroupInvocations");
  for (std::size_t axis = 0; axis < needs.group_size.size(); ++axis)
    require_within(needs.group_size.at(axis), limits.maxComputeWorkGroupSize[axis],
                   "threads along an axis", "maxComputeWorkGroupSize");
  require_within(std::max<std::uint64_t>(shader.shared_bytes, needs.shared_bytes),
                 limits.maxComputeSharedMemorySize, "bytes of shared memory",
                 "maxComputeSharedMemorySize");
}

}  // namespace

void require_within(std::uint64_t needed, std::uint64_t limit, const char* what,
                    const char* limit_name) {
  if (needed <= limit) return;
  throw Unavailable(
      fmt::format("it needs {} {}, past the device's {} of {}", needed, what, limit_name, limit));
}

const Pipeline& Pipelines::get(const Shader& shader, std::size_t bindings) {
  const void* code = shader.code.data();
  const auto found = made_.find(std::tie(code, shader.constants, bindings));
  if (found != made_.end()) return found->second;
  return made_
      .emplace(std::tuple{code, shader.constants, bindings},
               make(shader, static_cast<std::uint32_t>(bindings)))
      .first->second;
}

Pipeline Pipelines::make(const Shader& shader, std::uint32_t bindings) {
  require_fit(context_.adapter, shader, bindings);

  std::vector<VkDescriptorSetLayoutBinding> slots;
  for (std::uint32_t i = 0; i < bindings; ++i)
    slots.push_back({i, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT});
  Pipeline made;
  made.set_layout = KERNELPROOF_VK_CREATE(
      context_, DescriptorSetLayout, made.owners[0],
      {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, bindings, slots.data()});
  const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, push_bytes};
  made.layout = KERNELPROOF_VK_CREATE(
      context_, PipelineLayout, made.owners[1],
      {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &made.set_layout, 1, &push});
  Cleanup own_module;
  VkShaderModule module =
      KERNELPROOF_VK_CREATE(context_, ShaderModule, own_module,
                            {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                             shader.code.size_bytes(), shader.code.data()});

  const auto count = static_cast<std::uint32_t>(shader.constants.size());
  std::vector<VkSpecializationMapEntry> entries;
  for (std::uint32_t id = 0; id < count; ++id) entries.push_back({id, 4 * id, 4});
  const VkSpecializationInfo constants{count, entries.data(), 4 * count, shader.constants.data()};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                VK_SHADER_STAGE_COMPUTE_BIT, module, "main", &constants},
      .layout = made.layout};
  check(context_.vk.CreateComputePipelines(context_.device, VK_NULL_HANDLE, 1, &info, nullptr,
                                           &made.handle),
        "vkCreateComputePipelines");
  made.owners[2] = context_.own(made.handle, context_.vk.DestroyPipeline);
  return made;
}

}  // namespace kernelproof::vulkan
