#include "bench/protocol/measure.hpp"

#include <algorithm>

#include "core/system/clock.hpp"

namespace kernelproof {

void untimed_call(Device& device, const Subject& subject) {
  subject.restore();
  subject.call();
  device.synchronize();
}

void prepare_single_call(Device& device, const Subject& subject) {
  subject.restore();
  if (subject.cold) device.evict_cache();
}

DeviceTimes time_on_device(Device& device, const Subject& subject, bool steps) {
  prepare_single_call(device, subject);
  device.start_timer({.hold = subject.can_hold, .steps = steps});
  subject.call();
  device.stop_timer();
  device.synchronize();
  return device.read_timer();
}

void append_steps(Samples& samples, const DeviceTimes& times, std::size_t round) {
  for (const auto& [name, step_us] : times.steps_us) {
    std::vector<double>& values = find_or_add(samples.series, name).values;
    values.resize(round + 1);
    values[round] += step_us;
  }
}

Sample measure(Device& device, const Subject& subject) {
  untimed_call(device, subject);

  prepare_single_call(device, subject);
  const std::int64_t single_ns = now_ns();
  subject.call();
  device.synchronize();
  const double host_single_us = elapsed_us(single_ns);

  const double device_single_us = time_on_device(device, subject).total_us;

  subject.restore();
  device.start_timer({});
  const std::int64_t batch_ns = now_ns();
  for (int i = 0; i < subject.batch; ++i) subject.call();
  const double enqueue_us = elapsed_us(batch_ns);
  device.stop_timer();
  device.synchronize();
  const double batch_us = elapsed_us(batch_ns);

  return {{metric::host_single, host_single_us},
          {metric::device_single, device_single_us},
          {metric::host_enqueue, enqueue_us / subject.batch},
          {metric::host_batch, batch_us / subject.batch},
          {metric::event_interval, device.read_timer().total_us / subject.batch}};
}

Sample measure_empty_sync(Device& device) {
  device.synchronize();
  const std::int64_t start_ns = now_ns();
  device.synchronize();
  const double host_single_us = elapsed_us(start_ns);
  return {{metric::host_single, host_single_us}};
}

CopyBaseline::CopyBaseline(Device& device, std::int64_t bytes, int batch, bool cold) {
  const std::size_t each_way = std::max<std::int64_t>(bytes / 2, 1);
  from_ = device.allocate(each_way);
  to_ = device.allocate(each_way);
  device.fill(from_.get(), std::byte{0x5A}, each_way);

  // Interleaved trials, judged by their medians, so that a disturbance does not pick the winner.
  constexpr int trials = 7;
  const std::vector<Call> candidates = device.copy_candidates(to_.get(), from_.get(), each_way);
  std::vector<std::vector<double>> times_us(candidates.size());
  subject_.batch = batch;
  subject_.cold = cold;
  for (int trial = 0; trial < trials; ++trial) {
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      subject_.call = candidates[i];
      untimed_call(device, subject_);
      times_us[i].push_back(time_on_device(device, subject_).total_us);
    }
  }
  for (std::vector<double>& times : times_us) std::ranges::sort(times);
  const auto median = [](const std::vector<double>& sorted) { return sorted[trials / 2]; };
  subject_.call = candidates[std::ranges::min_element(times_us, {}, median) - times_us.begin()];
}

}  // namespace kernelproof
