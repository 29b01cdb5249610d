// The device's one queue: command buffers, their submission, waits and timestamps.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "bench/devices/device.hpp"
#include "bench/devices/vulkan/context.hpp"

namespace kernelproof::vulkan {

using Commands = std::function<void(VkCommandBuffer)>;

class Queue {
 public:
  explicit Queue(Context& context);

  /// Records and submits.
  void run(const Commands& commands);
  /// Records a command buffer that may be submitted any number of times at once.
  VkCommandBuffer keep(const Commands& commands);
  void submit(VkCommandBuffer commands);
  /// Throws DeviceLost if the time limit passes.
  void wait();
  /// Drops what is held back, and waits for the rest.
  void abandon();

  /// Orders what follows after all that came before, the host's reads included.
  void barrier(VkCommandBuffer commands, bool for_host = false) const;

  /// With `hold`, all that comes before `stop_timer` is submitted at once.
  void start_timer(TimerOptions options);
  void mark_step(VkCommandBuffer commands, const std::string& name);
  void stop_timer();
  DeviceTimes read_timer() const;

 private:
  VkCommandBuffer allocate();
  void record(VkCommandBuffer buffer, VkCommandBufferUsageFlags usage, const Commands& commands);
  void flush(VkFence fence);
  void stamp(VkCommandBuffer commands, std::uint32_t query) const;

  Context& context_;
  const Instance& vk_;
  std::array<Cleanup, 3> owners_;
  VkCommandPool pool_;
  VkFence fence_;
  VkQueryPool queries_;
  std::uint64_t timeout_ms_;
  std::vector<VkCommandBuffer> transient_;
  std::size_t in_use_ = 0;
  std::vector<VkCommandBuffer> held_;
  TimerOptions timer_;
  std::vector<std::string> steps_;
  VkCommandBuffer start_;
  VkCommandBuffer stop_;
};

}  // namespace kernelproof::vulkan
