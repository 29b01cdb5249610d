// A compute pipeline for each shader, made when it is first dispatched.
#pragma once

#include <map>
#include <tuple>

#include <kernelproof/vulkan.hpp>

#include "bench/devices/vulkan/context.hpp"

namespace kernelproof::vulkan {

/// Throws Unavailable, naming the limit, if `needed` is past it.
void require_within(std::uint64_t needed, std::uint64_t limit, const char* what,
                    const char* limit_name);

struct Pipeline {
  VkDescriptorSetLayout set_layout{};
  VkPipelineLayout layout{};
  VkPipeline handle{};
  std::array<Cleanup, 3> owners;
};

class Pipelines {
 public:
  explicit Pipelines(Context& context) : context_(context) {}

  /// Throws Unavailable if the device cannot run the shader.
  const Pipeline& get(const Shader& shader, std::size_t bindings);

 private:
  Pipeline make(const Shader& shader, std::uint32_t bindings);

  Context& context_;
  std::map<std::tuple<const void*, std::vector<std::uint32_t>, std::size_t>, Pipeline, std::less<>>
      made_;
};

}  // namespace kernelproof::vulkan
