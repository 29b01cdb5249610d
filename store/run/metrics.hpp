// Every metric that a run can store. Measuring, `verify`, `compare` and the tables read this list.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <string_view>

namespace kernelproof {

namespace metric {
inline constexpr const char* host_single = "host_single_us";
inline constexpr const char* device_single = "device_single_us";
inline constexpr const char* host_enqueue = "host_enqueue_us";
inline constexpr const char* host_batch = "host_batch_us";
inline constexpr const char* event_interval = "event_interval_us";
inline constexpr const char* device_cold = "device_cold_us";
inline constexpr const char* kernel_busy = "kernel_busy_us";
inline constexpr const char* kernel_span = "kernel_span_us";
inline constexpr const char* real_time = "real_time_us";
inline constexpr const char* cpu_time = "cpu_time_us";
inline constexpr const char* iterations = "iterations";
}  // namespace metric

struct Metric {
  /// Only a Google Benchmark function has that library's clock, and it has no other.
  enum Clock { host, device, profiler, google };
  /// What is looked at, of the calls that give it.
  enum Checked { each_call, end_of_batch, nothing };
  enum Presence { always, optional };
  enum Values { positive, not_negative };

  const char* name;
  const char* unit;
  Clock clock;
  Checked checked;
  Presence presence;
  Values values;
  const char* caption = nullptr;  ///< Of its chart in the report, if it has one.
  const char* column = nullptr;   ///< Its title in the table of the device's times, if it is there.

  bool is_valid(double value) const {
    return std::isfinite(value) && (values == positive ? value > 0 : value >= 0);
  }
};

inline constexpr auto metrics = [] {
  using enum Metric::Clock;
  using enum Metric::Checked;
  using enum Metric::Presence;
  using enum Metric::Values;
  using namespace metric;
  return std::to_array<Metric>({
      {host_single, "µs", host, each_call, always, positive, "One call, to completion"},
      {device_single, "µs", device, each_call, always, positive, "The device's own time"},
      {host_enqueue, "µs", host, end_of_batch, always, positive},
      {host_batch, "µs", host, end_of_batch, always, positive},
      {event_interval, "µs", device, end_of_batch, always, positive, nullptr, "batched"},
      {device_cold, "µs", device, each_call, optional, positive},
      // A call that only copies runs no kernel, and a function that only waits takes no CPU time.
      {kernel_busy, "µs", profiler, each_call, optional, not_negative, "Kernels alone", "CUPTI"},
      {kernel_span, "µs", profiler, each_call, optional, not_negative},
      {real_time, "µs", google, nothing, always, not_negative, "One iteration"},
      {cpu_time, "µs", google, nothing, always, not_negative},
      {iterations, "", google, nothing, always, not_negative},
  });
}();

/// One that a later version has added is taken to promise nothing.
inline const Metric& metric_named(std::string_view name) {
  static constexpr Metric unknown = {
      "", "", Metric::host, Metric::nothing, Metric::optional, Metric::not_negative};
  const auto* found = std::ranges::find(metrics, name, &Metric::name);
  return found != metrics.end() ? *found : unknown;
}

}  // namespace kernelproof
