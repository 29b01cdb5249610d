// The Vulkan backend.
#include <algorithm>
#include <cstring>

#include "bench/devices/backends.hpp"
#include "bench/devices/forking.hpp"
#include "bench/devices/guarded_buffer.hpp"
#include "bench/devices/vulkan/descriptors.hpp"
#include "bench/devices/vulkan/memory.hpp"
#include "bench/devices/vulkan/pipelines.hpp"
#include "bench/devices/vulkan/queue.hpp"
#include "bench/devices/vulkan/timestamps.hpp"
#include "checksum.comp.h"
#include "core/system/clock.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace vulkan {
namespace {

constexpr std::size_t staging_bytes = std::size_t{16} << 20;
// Vulkan does not tell the size of a cache. This is twice the largest of today's GPUs.
constexpr std::size_t sweep_bytes = std::size_t{256} << 20;

constexpr std::size_t bound_words = std::size_t{16} << 20;  // Every device can bind this many.
constexpr std::size_t summed_per_group = 8192;

struct Parts {
  explicit Parts(int index) : context(index) {}

  Context context;
  Memory memory{context};
  Pipelines pipelines{context};
  Descriptors descriptors{context};
  Queue queue{context};
};

// Records a variant's launches into one command buffer.
class Recorder final : public Forking<Recorder, VulkanStream> {
 public:
  Recorder(Parts& parts, VkCommandBuffer commands)
      : parts_(parts),
        vk_(parts.context.vk),
        limits_(parts.context.adapter.limits),
        commands_(commands) {}

  std::unique_ptr<Recorder> make_side() { return std::make_unique<Recorder>(parts_, commands_); }

  void step(const std::string& name) override {
    note_step(name);
    parts_.queue.mark_step(commands_, name);
  }

  void fill(void* to, std::uint32_t word, std::size_t count) override {
    const VkDescriptorBufferInfo place = parts_.memory.locate(to);
    if (place.offset % 4 != 0 || count == 0 || count > place.range / 4) {
      throw InputError("a fill must be aligned to 4 bytes, not empty, and within its buffer");
    }
    parts_.queue.barrier(commands_);
    vk_.CmdFillBuffer(commands_, place.buffer, place.offset, 4 * count, word);
    note_work(NodeKind::fill);
  }

 private:
  VkDescriptorBufferInfo resolve(const Binding& binding) const {
    VkDescriptorBufferInfo place = parts_.memory.locate(binding.start);
    if (place.offset % limits_.minStorageBufferOffsetAlignment != 0 ||
        binding.bytes > place.range) {
      throw InputError(
          "a binding must begin at a multiple of 256 bytes, and lie within its buffer");
    }
    const VkDeviceSize needed =
        binding.bytes > 0 ? binding.bytes
                          : place.range - std::min(place.range, GuardedBuffer::guard_bytes);
    require_within(needed, limits_.maxStorageBufferRange, "bytes in one buffer",
                   "maxStorageBufferRange");
    place.range = binding.bytes > 0
                      ? binding.bytes
                      : std::min<VkDeviceSize>(place.range, limits_.maxStorageBufferRange);
    return place;
  }

  void record_dispatch(const Shader& shader, Groups groups, const std::vector<Binding>& bindings,
                       std::span<const std::byte> push) override {
    for (int axis = 0; const std::uint32_t count : {groups.x, groups.y, groups.z}) {
      require_within(count, limits_.maxComputeWorkGroupCount[axis++], "workgroups along an axis",
                     "maxComputeWorkGroupCount");
    }
    std::vector<VkDescriptorBufferInfo> places(bindings.size());
    std::ranges::transform(bindings, places.begin(),
                           [this](const Binding& binding) { return resolve(binding); });
    const Pipeline& pipeline = parts_.pipelines.get(shader, bindings.size());
    parts_.queue.barrier(commands_);
    vk_.CmdBindPipeline(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.handle);
    VkDescriptorSet set = parts_.descriptors.get(pipeline.set_layout, places);
    vk_.CmdBindDescriptorSets(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline.layout, 0, 1,
                              &set, 0, nullptr);
    vk_.CmdPushConstants(commands_, pipeline.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                         static_cast<std::uint32_t>(push.size()), push.data());
    vk_.CmdDispatch(commands_, groups.x, groups.y, groups.z);
    note_work(NodeKind::kernel);
  }

  Parts& parts_;
  const Instance& vk_;
  const VkPhysicalDeviceLimits& limits_;
  VkCommandBuffer commands_;
};

class VulkanDevice final : public Device {
 public:
  explicit VulkanDevice(int index)
      : parts_(index), staging_(allocate_buffer(parts_.context, staging_bytes, true)) {}

  const DeviceInfo& info() const override { return parts_.context.adapter.info; }

  DeviceMemory allocate(std::size_t bytes) override {
    return {parts_.memory.allocate(bytes), [this](std::byte* start) {
              parts_.descriptors.forget();
              parts_.memory.release(start);
            }};
  }

  void upload(std::byte* to, std::span<const std::byte> from) override {
    for (std::size_t at = 0; at < from.size(); at += staging_bytes) {
      const std::size_t bytes = std::min(staging_bytes, from.size() - at);
      std::memcpy(staging_.mapped, from.data() + at, bytes);
      complete(copying(parts_.memory.locate(to + at), {staging_.buffer}, bytes));
    }
  }
  void download(std::span<std::byte> to, const std::byte* from) override {
    for (std::size_t at = 0; at < to.size(); at += staging_bytes) {
      const std::size_t bytes = std::min(staging_bytes, to.size() - at);
      complete(copying({staging_.buffer}, parts_.memory.locate(from + at), bytes));
      std::memcpy(to.data() + at, staging_.mapped, bytes);
    }
  }
  void copy(std::byte* to, const std::byte* from, std::size_t bytes) override {
    complete(copying(parts_.memory.locate(to), parts_.memory.locate(from), bytes));
  }
  void fill(std::byte* to, std::byte value, std::size_t bytes) override {
    if (bytes >= 4) {
      complete([&](VkCommandBuffer commands) {
        Recorder(parts_, commands)
            .fill(to, 0x01010101U * static_cast<std::uint32_t>(value), bytes / 4);
      });
    }
    upload(to + bytes / 4 * 4, std::vector(bytes % 4, value));
  }
  void evict_cache() override {
    if (!sweep_) sweep_ = allocate(2 * sweep_bytes);
    copy(sweep_.get(), sweep_.get() + sweep_bytes, sweep_bytes);
  }

  Checksums checksums(std::span<const Extent> extents) override {
    if (extents.empty()) return {};
    std::vector<std::uint32_t> sums(extents.size());
    const auto bytes = std::as_writable_bytes(std::span(sums));
    if (sums_bytes_ < bytes.size()) {
      sums_ = allocate(bytes.size());
      sums_bytes_ = bytes.size();
    }
    parts_.queue.run([&](VkCommandBuffer commands) {
      Recorder recorder(parts_, commands);
      recorder.fill(sums_.get(), 0, sums.size());
      for (std::size_t slot = 0; slot < extents.size(); ++slot) {
        const std::size_t words = (extents[slot].bytes + 3) / 4;
        for (std::size_t at = 0; at < words; at += bound_words) {
          const std::size_t count = std::min(bound_words, words - at);
          const auto word = [](std::size_t value) { return static_cast<std::uint32_t>(value); };
          recorder.dispatch({checksum_comp},
                            {word((count + summed_per_group - 1) / summed_per_group)},
                            {{extents[slot].start + 4 * at, 4 * count}, {sums_.get(), sums_bytes_}},
                            std::array{word(count), word(at), word(slot)});
        }
      }
    });
    download(bytes, sums_.get());
    return {sums.begin(), sums.end()};
  }

  void enqueue(const Launch& launch) override {
    parts_.queue.run([&](VkCommandBuffer commands) { Recorder(parts_, commands).run(launch); });
  }
  Graph capture(const Launch& launch) override {
    Graph graph;
    GraphRecord& record = graph.record;
    const std::int64_t start_ns = now_ns();
    const Queue::Kept kept = parts_.queue.keep([&](VkCommandBuffer commands) {
      const double so_far_us = elapsed_us(start_ns);
      const bool is_first = record.capture_us == 0;  // The second recording is the harness's own.
      Recorder(parts_, commands).run(launch, is_first ? &graph.shape : nullptr);
      is_first ? record.capture_us = elapsed_us(start_ns)
               : record.instantiate_us = so_far_us - record.capture_us;
    });
    graph.count();
    graph.replay = [this, kept] { parts_.queue.replay(kept); };
    return graph;
  }
  void synchronize() override { parts_.queue.wait(); }
  void recover() override { parts_.queue.abandon(); }

  void start_timer(TimerOptions options) override { parts_.queue.start_timer(options); }
  void stop_timer() override { parts_.queue.stop_timer(); }
  DeviceTimes read_timer() override { return parts_.queue.read_timer(); }
  double timer_tick_ns() const override { return parts_.context.adapter.limits.timestampPeriod; }

  std::vector<Call> copy_candidates(std::byte* to, const std::byte* from,
                                    std::size_t bytes) override {
    const Queue::Kept kept =
        parts_.queue.keep(copying(parts_.memory.locate(to), parts_.memory.locate(from), bytes));
    return {[this, kept] { parts_.queue.replay(kept); }};
  }

  bool can_trace() const override {
    return parts_.context.adapter.capabilities.at(clock_capability).offered;
  }
  void convert_task_times(std::vector<TaskRecord>& tasks) const override {
    unwrap_task_times(tasks, parts_.context.adapter.limits.timestampPeriod);
  }

  void annotate(CaseRecord& record, bool cold) override {
    if (parts_.context.vk.validates())
      record.notes.emplace_back("the validation layer was on, which slows every call");
    if (!cold) return;
    record.notes.push_back(fmt::format(
        "Vulkan does not tell the cache's size, so it is cold only if copying {} displaces it",
        bytes_text(sweep_bytes)));
  }

 private:
  Commands copying(VkDescriptorBufferInfo to, VkDescriptorBufferInfo from, std::size_t bytes) {
    return [=, this](VkCommandBuffer commands) {
      parts_.queue.barrier(commands);
      const VkBufferCopy region{from.offset, to.offset, bytes};
      parts_.context.vk.CmdCopyBuffer(commands, from.buffer, to.buffer, 1, &region);
      if (to.buffer == staging_.buffer) parts_.queue.barrier(commands, true);
    };
  }
  void complete(const Commands& commands) {
    parts_.queue.run(commands);
    parts_.queue.wait();
  }

  Parts parts_;
  Allocation staging_;
  DeviceMemory sweep_;
  DeviceMemory sums_;
  std::size_t sums_bytes_ = 0;
};

}  // namespace
}  // namespace vulkan

std::unique_ptr<Device> open_vulkan(int index, int /*threads*/) {
  return std::make_unique<vulkan::VulkanDevice>(index);
}

}  // namespace kernelproof
