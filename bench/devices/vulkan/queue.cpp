#include "bench/devices/vulkan/queue.hpp"

#include <algorithm>
#include <cstdlib>

#include "bench/devices/vulkan/timestamps.hpp"
#include "core/text/text.hpp"

namespace kernelproof::vulkan {
namespace {

// The queries: the start, the stop, and then the beginning of each step.
constexpr std::uint32_t first_step_query = 2;
constexpr std::uint32_t max_steps = 4096;
constexpr std::int64_t usual_timeout_ms = 120'000;

std::uint64_t wait_limit_ms() {
  const char* text = std::getenv("KERNELPROOF_VULKAN_TIMEOUT_MS");
  return std::clamp<std::int64_t>(
      parse_integer(text != nullptr ? text : "").value_or(usual_timeout_ms), 1, 1LL << 40);
}

}  // namespace

Queue::Queue(Context& context)
    : context_(context),
      vk_(context.vk),
      pool_(KERNELPROOF_VK_CREATE(
          context, CommandPool, owners_[0],
          {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr,
           VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT, context.adapter.queue_family})),
      queries_(KERNELPROOF_VK_CREATE(context, QueryPool, owners_[1],
                                     {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0,
                                      VK_QUERY_TYPE_TIMESTAMP, first_step_query + max_steps})),
      timeout_ms_(wait_limit_ms()),
      start_(record_for_good([this](VkCommandBuffer commands) {
        vk_.CmdResetQueryPool(commands, queries_, 0, first_step_query);
        stamp(commands, 0);
      })),
      stop_(record_for_good([this](VkCommandBuffer commands) { stamp(commands, 1); })) {}

VkCommandBuffer Queue::allocate() {
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                         pool_, VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer buffer = nullptr;
  check(vk_.AllocateCommandBuffers(context_.device, &info, &buffer), "vkAllocateCommandBuffers");
  return buffer;
}

void Queue::record(VkCommandBuffer buffer, VkCommandBufferUsageFlags usage,
                   const Commands& commands) {
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, usage};
  check(vk_.BeginCommandBuffer(buffer, &info), "vkBeginCommandBuffer");
  try {
    commands(buffer);
  } catch (...) {
    vk_.EndCommandBuffer(buffer);  // Or it could not be begun again.
    throw;
  }
  check(vk_.EndCommandBuffer(buffer), "vkEndCommandBuffer");
}

void Queue::run(const Commands& commands) {
  if (in_use_ == transient_.size()) transient_.push_back(allocate());
  VkCommandBuffer buffer = transient_[in_use_++];
  record(buffer, VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT,
         timer_.single ? between_stamps(commands) : commands);
  submit(buffer);
}

VkCommandBuffer Queue::record_for_good(const Commands& commands) {
  VkCommandBuffer buffer = allocate();
  record(buffer, VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, commands);
  return buffer;
}

Commands Queue::between_stamps(const Commands& commands) const {
  return [this, &commands](VkCommandBuffer buffer) {
    vk_.CmdResetQueryPool(buffer, queries_, 0, first_step_query);
    stamp(buffer, 0);
    commands(buffer);
    stamp(buffer, 1);
  };
}

Queue::Kept Queue::keep(const Commands& commands) {
  return {record_for_good(commands), record_for_good(between_stamps(commands))};
}

void Queue::replay(const Kept& kept) { submit(timer_.single ? kept.timed : kept.plain); }

// With its fence, since an empty submission for that would add to the wait.
void Queue::submit(VkCommandBuffer commands) {
  if (submitted_ == fences_.size())
    fences_.push_back(KERNELPROOF_VK_CREATE(context_, Fence, fence_owners_.emplace_back(),
                                            {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}));
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands};
  check(vk_.QueueSubmit(context_.queue, 1, &info, fences_[submitted_]), "vkQueueSubmit");
  ++submitted_;
}

void Queue::wait() {
  if (vk_.abandoned) throw DeviceLost("the Vulkan device no longer answers");
  const std::uint32_t count = std::exchange(submitted_, 0);
  const VkResult result = count == 0 ? VK_SUCCESS
                                     : vk_.WaitForFences(context_.device, count, fences_.data(),
                                                         VK_TRUE, timeout_ms_ * 1'000'000);
  if (result == VK_TIMEOUT) {
    context_.vk.abandoned = true;
    throw DeviceLost(fmt::format(
        "hung: the Vulkan device did not finish within {} ms (KERNELPROOF_VULKAN_TIMEOUT_MS)",
        timeout_ms_));
  }
  check(result, "vkWaitForFences");
  if (count > 0) check(vk_.ResetFences(context_.device, count, fences_.data()), "vkResetFences");
  in_use_ = 0;
  context_.vk.require_no_messages();
}

void Queue::abandon() {
  timer_ = {};
  try {
    wait();
  } catch (const DeviceLost&) {
    throw;
  } catch (const std::runtime_error&) {
    return;  // The validation layer, on the call that has failed already.
  }
}

void Queue::barrier(VkCommandBuffer commands, bool for_host) const {
  constexpr VkPipelineStageFlags stages =
      VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
  constexpr VkAccessFlags writes = VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
  constexpr VkAccessFlags reads = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;
  const VkMemoryBarrier order{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, writes,
                              for_host ? VkAccessFlags{VK_ACCESS_HOST_READ_BIT} : reads | writes};
  vk_.CmdPipelineBarrier(commands, stages,
                         for_host ? VkPipelineStageFlags{VK_PIPELINE_STAGE_HOST_BIT} : stages, 0, 1,
                         &order, 0, nullptr, 0, nullptr);
}

void Queue::stamp(VkCommandBuffer commands, std::uint32_t query) const {
  vk_.CmdWriteTimestamp(commands, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, queries_, query);
}

void Queue::start_timer(TimerOptions options) {
  steps_.clear();
  if (options.steps) {
    run([this](VkCommandBuffer commands) {
      vk_.CmdResetQueryPool(commands, queries_, first_step_query, max_steps);
    });
  }
  timer_ = options;
  if (!options.single) submit(start_);
}

void Queue::mark_step(VkCommandBuffer commands, const std::string& name) {
  if (!timer_.steps) return;
  if (steps_.size() == max_steps)
    throw InputError(fmt::format("a call has more steps than the limit of {}", max_steps));
  stamp(commands, first_step_query + static_cast<std::uint32_t>(steps_.size()));
  steps_.push_back(name);
}

void Queue::stop_timer() {
  if (!std::exchange(timer_, {}).single) submit(stop_);
}

DeviceTimes Queue::read_timer() const {
  std::vector<std::uint64_t> ticks(first_step_query + steps_.size());
  check(vk_.GetQueryPoolResults(
            context_.device, queries_, 0, static_cast<std::uint32_t>(ticks.size()),
            std::span(ticks).size_bytes(), ticks.data(), sizeof(ticks[0]), VK_QUERY_RESULT_64_BIT),
        "vkGetQueryPoolResults");
  const auto interval_us = [&](std::size_t from, std::size_t to) {
    return timestamp_interval_us(ticks[from], ticks[to], context_.adapter.timestamp_bits,
                                 context_.adapter.limits.timestampPeriod);
  };
  DeviceTimes times{interval_us(0, 1), {}};
  for (std::size_t query = first_step_query; query < ticks.size(); ++query) {
    times.steps_us.emplace_back(steps_[query - first_step_query],
                                interval_us(query, query + 1 < ticks.size() ? query + 1 : 1));
  }
  return times;
}

}  // namespace kernelproof::vulkan
