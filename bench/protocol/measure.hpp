// The five metrics of one call, and the two baselines.
#pragma once

#include <functional>

#include "bench/devices/device.hpp"
#include "bench/protocol/rounds.hpp"

namespace kernelproof {

struct Subject {
  Call call;
  std::function<void()> restore = [] {};  ///< Untimed, before each single call and each batch.
  int batch = 1;
  bool can_hold = true;
  bool cold = false;
};

/// One untimed call, so that nothing inherits its predecessor's cache, and then the five metrics.
Sample measure(Device& device, const Subject& subject);
void untimed_call(Device& device, const Subject& subject);
/// Makes the state that a single call starts from.
void prepare_single_call(Device& device, const Subject& subject);
/// One call by the device's timer.
DeviceTimes time_on_device(Device& device, const Subject& subject, bool steps = false);
/// A step that recurs within the call is summed.
void append_steps(Samples& samples, const DeviceTimes& times, std::size_t round);

/// What it costs to wait for an idle device.
Sample measure_empty_sync(Device& device);

/// The device's fastest way, found by trial, to read and write `bytes` in all.
class CopyBaseline {
 public:
  CopyBaseline(Device& device, std::int64_t bytes, int batch, bool cold);
  const Subject& subject() const { return subject_; }

 private:
  DeviceMemory from_;
  DeviceMemory to_;
  Subject subject_;
};

}  // namespace kernelproof
