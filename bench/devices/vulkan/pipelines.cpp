#include "bench/devices/vulkan/pipelines.hpp"

#include "core/text/text.hpp"

namespace kernelproof::vulkan {
namespace {

constexpr std::uint32_t push_bytes = 128;

// A driver may do anything with a shader that it lacks a feature for, or that has a binding too
// many.
void require_fit(const Adapter& adapter, std::span<const std::uint32_t> code,
                 std::uint32_t bindings) {
  constexpr std::uint32_t magic = 0x07230203;
  constexpr std::size_t header_words = 5;
  constexpr std::uint32_t op_capability = 17;
  constexpr std::uint32_t op_decorate = 71;
  constexpr std::uint32_t binding_decoration = 33;
  if (code.size() <= header_words || code[0] != magic)
    throw InputError("the shader's code is not SPIR-V");
  for (std::size_t at = header_words, words = 0; at < code.size(); at += words) {
    words = code[at] >> 16;
    if (words == 0 || words > code.size() - at)
      throw InputError("the shader's SPIR-V is truncated");
    const std::uint32_t operation = code[at] & 0xFFFF;
    if (operation == op_capability && words == 2 && adapter.lacking.contains(code[at + 1])) {
      throw Unavailable(fmt::format("a shader needs a feature that the device lacks: {}",
                                    adapter.lacking.at(code[at + 1])));
    }
    if (operation == op_decorate && words == 4 && code[at + 2] == binding_decoration &&
        code[at + 3] >= bindings) {
      throw InputError(fmt::format("a shader has the binding {}, but is given only {} buffers",
                                   code[at + 3], bindings));
    }
  }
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
  const Adapter& adapter = context_.adapter;
  require_fit(adapter, shader.code, bindings);
  require_within(bindings, adapter.limits.maxPerStageDescriptorStorageBuffers,
                 "buffers in a shader", "maxPerStageDescriptorStorageBuffers");
  require_within(shader.threads, adapter.limits.maxComputeWorkGroupInvocations,
                 "threads in a workgroup", "maxComputeWorkGroupInvocations");
  require_within(shader.shared_bytes, adapter.limits.maxComputeSharedMemorySize,
                 "bytes of shared memory", "maxComputeSharedMemorySize");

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
