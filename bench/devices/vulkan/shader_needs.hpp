// What a shader asks of a device, read from its SPIR-V. A driver may do anything with a shader that
// asks for too much, and some simply run it.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <kernelproof/vulkan.hpp>

namespace kernelproof::vulkan {

struct ShaderNeeds {
  std::vector<std::uint32_t> capabilities;
  std::vector<std::string> extensions;
  std::uint64_t bindings = 0;  ///< One more than the highest.
  std::string
      other_descriptor;  ///< One that is no single storage buffer of set 0, if there is one.
  // These are at least so large: what rests on an unusual constant expression counts as 0.
  std::array<std::uint64_t, 3> group_size{};
  std::uint64_t shared_bytes = 0;
  std::uint64_t push_bytes = 0;
};

/// With the shader's specialization constants applied. Throws InputError if it is not SPIR-V.
ShaderNeeds needs_of(const Shader& shader);

}  // namespace kernelproof::vulkan
