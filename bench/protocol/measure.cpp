#include "bench/protocol/measure.hpp"

#include <algorithm>
#include <bit>

#include "core/statistics.hpp"
#include "core/system/clock.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof {
namespace {

constexpr int most_lost_holds = 2;
constexpr double batch_length_us = 5000;
constexpr std::int64_t long_copy_bytes = 256 << 20;
constexpr double hopeless_copy = 1.25;  // Times the fastest, in each of two trials or more.
// Beside such a call the device's timer costs nothing, so a batch of one is a single call too.
constexpr double slow_call_us = batch_length_us / 2;

Sample measure_batch(Device& device, const Subject& subject) {
  subject.restore(subject.batch * subject.call_us);
  subject.poison();
  device.start_timer({});
  const std::int64_t batch_ns = now_ns();
  for (int i = 0; i < subject.batch; ++i) subject.call();
  const double enqueue_us = elapsed_us(batch_ns);
  device.stop_timer();
  device.synchronize();
  const double batch_us = elapsed_us(batch_ns);
  subject.check(subject.batch);
  return {{metric::host_enqueue, enqueue_us / subject.batch},
          {metric::host_batch, batch_us / subject.batch},
          {metric::event_interval, device.read_timer().total_us / subject.batch}};
}

struct CopyWay {
  std::size_t index;
  std::vector<double> times_us;

  double median_us() const { return quantiles(times_us).median; }
};

// Interleaved trials, judged by their medians, so that a disturbance does not pick the winner.
CopyWay fastest_copy(Device& device, Subject subject, const std::vector<Call>& candidates) {
  std::vector<CopyWay> ways;
  while (ways.size() < candidates.size()) ways.push_back({ways.size()});
  const auto fastest = [&] { return *std::ranges::min_element(ways, {}, &CopyWay::median_us); };
  const std::int64_t start_ns = now_ns();
  for (int trial = 0; trial < 3 || (trial < 7 && elapsed_us(start_ns) < 200'000); ++trial) {
    for (CopyWay& way : ways) {
      subject.call = candidates[way.index];
      untimed_call(device, subject);
      way.times_us.push_back(time_on_device(device, subject).total_us);
    }
    std::erase_if(ways, [trial, hopeless_us = hopeless_copy * fastest().median_us()](auto& way) {
      return trial > 0 && std::ranges::min(way.times_us) > hopeless_us;
    });
  }
  return fastest();
}

}  // namespace

int batch_for(double call_us) {
  return static_cast<int>(std::bit_floor(
      static_cast<unsigned>(std::clamp<double>(batch_length_us / call_us, 1, largest_batch))));
}

bool is_past_cache(const Case& spec, const DeviceInfo& device) {
  return device.cache_bytes > 0 && traffic_bytes(spec) >= 2 * device.cache_bytes;
}

bool stands_alone(const Subject& subject) {
  return subject.is_past_cache && subject.call_us >= slow_call_us;
}

void untimed_call(Device& device, const Subject& subject) {
  subject.restore(subject.call_us);
  subject.call();
  device.synchronize();
}

void prepare_single_call(Device& device, const Subject& subject) {
  subject.restore(subject.call_us);
  subject.poison();
  if (subject.cold) device.evict_cache();
}

double time_on_host(Device& device, const Subject& subject) {
  prepare_single_call(device, subject);
  const std::int64_t start_ns = now_ns();
  subject.call();
  device.synchronize();
  const double time_us = elapsed_us(start_ns);
  subject.check(1);
  return time_us;
}

// A blocker gives up if the queue behind it is full. That call is timed again, and after two such
// calls the subject does without one, while the others keep theirs.
DeviceTimes time_on_device(Device& device, const Subject& subject, bool steps) {
  for (;; ++*subject.lost_holds) {
    const bool hold = subject.can_hold && *subject.lost_holds < most_lost_holds;
    prepare_single_call(device, subject);
    device.start_timer({.hold = hold, .steps = steps, .single = true});
    subject.call();
    device.stop_timer();
    device.synchronize();
    DeviceTimes times = device.read_timer();
    subject.check(1);
    if (!hold || times.was_held.value_or(true)) return times;
  }
}

void append_steps(Samples& samples, const DeviceTimes& times, std::size_t round) {
  for (const auto& [name, step_us] : times.steps_us) {
    std::vector<double>& values = find_or_add(samples.series, name).values;
    values.resize(round + 1);
    values[round] += step_us;
  }
}

Sample measure(Device& device, const Subject& subject) {
  const bool single_is_batch =
      subject.batch == 1 && subject.call_us >= slow_call_us && !subject.cold;
  if (!stands_alone(subject)) untimed_call(device, subject);
  const double host_single_us = single_is_batch ? 0 : time_on_host(device, subject);
  const DeviceTimes single = time_on_device(device, subject);
  if (single.was_held) subject.note_hold(*single.was_held);

  Sample sample = subject.batch > 0 ? measure_batch(device, subject) : Sample{};
  sample[metric::host_single] = single_is_batch ? sample.at(metric::host_batch) : host_single_us;
  sample[metric::device_single] = single.total_us;
  if (subject.also_cold) {  // Last, so that no warm call follows it.
    Subject cold = subject;
    cold.cold = true;
    sample[metric::device_cold] = time_on_device(device, cold).total_us;
  }
  return sample;
}

Sample measure_empty_sync(Device& device) {
  device.synchronize();
  const std::int64_t start_ns = now_ns();
  device.synchronize();
  const double host_single_us = elapsed_us(start_ns);
  return {{metric::host_single, host_single_us}};
}

CopyBaseline::CopyBaseline(Workspace& workspace, const Settings& settings) {
  Device& device = workspace.device;
  const std::int64_t each_way = std::max<std::int64_t>(traffic_bytes(workspace.spec) / 2, 1);
  const auto end_for = [&](Role role) {
    if (const Buffer* lent = copy_end(workspace.spec, role))
      return workspace.buffers[lent - workspace.spec.buffers.data()].data();
    std::byte* own = own_.emplace_back(device.allocate(each_way)).get();
    device.fill(own, std::byte{0x5A}, each_way);
    return own;
  };
  const std::byte* const from = end_for(Role::input);
  std::byte* const to = end_for(Role::output);
  subject_.is_past_cache = is_past_cache(workspace.spec, device.info());
  subject_.restore = [&observer = workspace.observer](double us) { observer.calling(us); };
  subject_.cold = settings.cache == "cold";
  subject_.also_cold = settings.also_cold;

  // Far past the cache, a longer copy ranks the ways alike.
  const std::int64_t tried =
      std::min(each_way, std::max(8 * device.info().cache_bytes, long_copy_bytes));
  const CopyWay way = fastest_copy(device, subject_, device.copy_candidates(to, from, tried));
  subject_.call = device.copy_candidates(to, from, each_way).at(way.index);
  subject_.call_us = way.median_us() * static_cast<double>(each_way) / static_cast<double>(tried);
  subject_.batch = settings.batch > 0 ? settings.batch : batch_for(subject_.call_us);
}

}  // namespace kernelproof
