// Variants for the Vulkan backend: compute shaders over the case's buffers. It needs no Vulkan
// header. The addresses that Buffers gives name places on the device, and cannot be dereferenced.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include <kernelproof/variant.hpp>

namespace kernelproof {

struct Shader {
  /// SPIR-V for Vulkan 1.1, with static storage. CMake's `kernelproof_shaders` embeds it.
  std::span<const std::uint32_t> code;
  /// The specialization constants, by their ids from 0.
  std::vector<std::uint32_t> constants;
  /// If given, a device with lower limits is reported instead of being driven past them.
  std::uint32_t threads = 0;
  std::uint32_t shared_bytes = 0;
};

/// A storage buffer of set 0. It must begin at a multiple of 256 bytes from its buffer's start.
struct Binding {
  /// The rest of the buffer and its guard bytes, so that an overrun is caught. GLSL's `length()`
  /// counts those too: pass sizes as push constants, or give `bytes`.
  Binding(const void* from) : start(from) {}  // NOLINT(google-explicit-constructor)
  Binding(const void* from, std::size_t size) : start(from), bytes(size) {}

  const void* start;
  std::size_t bytes = 0;
};

struct Groups {
  std::uint32_t x = 1;
  std::uint32_t y = 1;
  std::uint32_t z = 1;
};

/// At least `count` workgroups, within the 65,535 an axis that every device allows. A shader finds
/// its own as `gl_WorkGroupID.y * gl_NumWorkGroups.x + gl_WorkGroupID.x`, and idles past `count`.
inline Groups fold_groups(std::int64_t count) {
  const std::int64_t rows = (count + 65534) / 65535;
  return {static_cast<std::uint32_t>(rows > 0 ? (count + rows - 1) / rows : 0),
          static_cast<std::uint32_t>(rows)};
}

/// Each command sees all that the earlier ones wrote. One that needs a feature which the device
/// lacks, or passes one of its limits, throws Unavailable with that name.
class VulkanStream : public StreamOf<VulkanStream> {
 public:
  /// `push` is the push constants' block, of at most 128 bytes.
  template <class Push = std::array<std::uint32_t, 1>>
  void dispatch(const Shader& shader, Groups groups, const std::vector<Binding>& bindings,
                const Push& push = {}) {
    static_assert(std::is_trivially_copyable_v<Push> && sizeof(Push) % 4 == 0 &&
                  sizeof(Push) <= 128);
    record_dispatch(shader, groups, bindings, std::as_bytes(std::span(&push, 1)));
  }
  /// Sets `count` 32-bit words.
  virtual void fill(void* to, std::uint32_t word, std::size_t count) = 0;

 protected:
  virtual void record_dispatch(const Shader& shader, Groups groups,
                               const std::vector<Binding>& bindings,
                               std::span<const std::byte> push) = 0;
};

using VulkanLaunch = std::function<void(VulkanStream&)>;

/// `code` is a launch function, `void(VulkanStream&, const Buffers&)`, or one that prepares once
/// and returns the launch, `VulkanLaunch(Setup&)`.
template <class Code>
Variant vulkan_variant(std::string name, Code code) {
  return make_variant<VulkanStream>(std::move(name), "vulkan", std::move(code));
}

}  // namespace kernelproof
