// The metrics of one call, and the two baselines.
#pragma once

#include <functional>
#include <memory>

#include "bench/devices/device.hpp"
#include "bench/google/rounds.hpp"
#include "bench/protocol/prepared_variant.hpp"

namespace kernelproof {

inline constexpr int largest_batch = 32;
/// Enough calls to spread the cost of waiting for the device. It is a power of two, so that it
/// seldom differs between two runs.
int batch_for(double call_us);

struct Subject {
  Call call;
  /// Untimed, before each single call and each batch. It is told how long that should take.
  std::function<void(double expected_us)> restore = [](double) {};
  double call_us = 0;
  int batch = 1;  ///< 0 for no batch at all.
  bool can_hold = true;
  std::shared_ptr<int> lost_holds = std::make_shared<int>();  ///< Its copies count together.
  bool cold = false;
  bool also_cold = false;
  bool is_past_cache = false;
  /// Untimed too: before each timed call or batch, and after it with the number of its calls.
  std::function<void()> poison = [] {};
  std::function<void(int calls)> check = [](int) {};
  std::function<void(bool was_held)> note_hold = [](bool) {};
};

/// Whether the case moves at least twice as many bytes as the cache holds.
bool is_past_cache(const Case& spec, const DeviceInfo& device);
/// Whether a call is so long and so large that it inherits nothing from what came before it.
bool stands_alone(const Subject& subject);

/// One untimed call unless it stands alone, and then the metrics.
Sample measure(Device& device, const Subject& subject);
void untimed_call(Device& device, const Subject& subject);
/// Makes the state that a single call starts from.
void prepare_single_call(Device& device, const Subject& subject);
/// One call to completion, by the host's clock.
double time_on_host(Device& device, const Subject& subject);
/// One call by the device's timer.
DeviceTimes time_on_device(Device& device, const Subject& subject, bool steps = false);
/// A step that recurs within the call is summed.
void append_steps(Samples& samples, const DeviceTimes& times, std::size_t round);

/// What it costs to wait for an idle device.
Sample measure_empty_sync(Device& device);

/// The device's fastest way, found by trial, to read and write as many bytes as the case does. It
/// copies an input into an output where they are large enough, which spares their memory.
class CopyBaseline {
 public:
  /// If the settings give no batch, it is sized by the copy's cost.
  CopyBaseline(Workspace& workspace, const Settings& settings);
  const Subject& subject() const { return subject_; }

 private:
  std::vector<DeviceMemory> own_;
  Subject subject_;
};

}  // namespace kernelproof
