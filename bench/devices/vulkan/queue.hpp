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

  /// Commands that may be submitted any number of times, as they are or between the timestamps.
  struct Kept {
    VkCommandBuffer plain = nullptr;
    VkCommandBuffer timed = nullptr;
  };

  /// Records and submits.
  void run(const Commands& commands);
  /// It records them twice, and `plain` first.
  Kept keep(const Commands& commands);
  void replay(const Kept& kept);
  /// Throws DeviceLost if the time limit passes.
  void wait();
  /// Ends any timing, and waits.
  void abandon();

  /// Orders what follows after all that came before, the host's reads included.
  void barrier(VkCommandBuffer commands, bool for_host = false) const;

  /// A single call has both timestamps in its own command buffer. Some drivers submit each buffer
  /// by itself, so that the host's latency would come between them.
  void start_timer(TimerOptions options);
  void mark_step(VkCommandBuffer commands, const std::string& name);
  void stop_timer();
  DeviceTimes read_timer() const;

 private:
  VkCommandBuffer allocate();
  void record(VkCommandBuffer buffer, VkCommandBufferUsageFlags usage, const Commands& commands);
  VkCommandBuffer record_for_good(const Commands& commands);
  Commands between_stamps(const Commands& commands) const;
  void submit(VkCommandBuffer commands);
  void stamp(VkCommandBuffer commands, std::uint32_t query) const;

  Context& context_;
  const Instance& vk_;
  std::array<Cleanup, 2> owners_;
  VkCommandPool pool_;
  VkQueryPool queries_;
  std::uint64_t timeout_ms_;
  std::vector<VkCommandBuffer> transient_;
  std::size_t in_use_ = 0;
  std::vector<VkFence> fences_;  // One goes with each submission since the last wait.
  std::vector<Cleanup> fence_owners_;
  std::uint32_t submitted_ = 0;
  TimerOptions timer_;
  std::vector<std::string> steps_;
  VkCommandBuffer start_;
  VkCommandBuffer stop_;
};

}  // namespace kernelproof::vulkan
