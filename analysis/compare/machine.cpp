#include "analysis/compare/machine.hpp"

#include <algorithm>

#include "analysis/compare/significance.hpp"

namespace kernelproof {
namespace {

using Yardstick = Quantiles TimeReading::*;

std::vector<double> known_values(TimeReadings readings, Yardstick yardstick,
                                 Percentile percentile) {
  std::vector<double> values;
  for (const TimeReading& reading : readings) {
    if (const double value = reading.*yardstick.*percentile; value > 0 && std::isfinite(value))
      values.push_back(value);
  }
  return values;
}

// By what factor it is higher in `to`; 1 if there are readings enough to call that noise.
double rise_of(TimeReadings from, TimeReadings to, Yardstick yardstick, Percentile percentile) {
  std::vector<double> low = known_values(from, yardstick, percentile);
  std::vector<double> high = known_values(to, yardstick, percentile);
  if (std::min(low.size(), high.size()) < least_processes)
    return std::fmax(quantiles(high).median / quantiles(low).median, 1);
  for (auto* side : {&low, &high}) {
    for (double& value : *side) value = std::log(value);
  }
  const Student rise = trimmed_difference(low, high);
  return rise.centre > 2 * rise.error ? std::exp(rise.centre) : 1;
}

}  // namespace

std::vector<double> log_times(TimeReadings readings, Percentile percentile) {
  constexpr double unseen_us = 1e-3;  // A time of 0 says only that a call was too quick to see.
  std::vector<double> values;
  for (const TimeReading& reading : readings) {
    const double time_us = reading.time_us.*percentile;
    values.push_back(std::log(time_us == 0 ? unseen_us : time_us));
  }
  return values;
}

std::vector<TimeReading> steadied(
    TimeReadings readings, Percentile percentile,
    const std::function<double(const std::vector<double>&)>& noise_of) {
  constexpr double clear_gain = 0.6;
  std::vector<TimeReading> best(readings.begin(), readings.end());
  double least_noise = clear_gain * noise_of(log_times(readings, percentile));
  for (const Yardstick yardstick : {&TimeReading::pace, &TimeReading::copy_us}) {
    const std::vector<double> known = known_values(readings, yardstick, &Quantiles::median);
    if (known.size() < readings.size()) continue;
    const double usual = quantiles(known).median;
    std::vector<TimeReading> divided(readings.begin(), readings.end());
    for (TimeReading& reading : divided) {
      const double speed = usual / (reading.*yardstick).median;
      for (Quantiles* value : {&reading.time_us, &reading.copy_us, &reading.pace})
        *value = {value->p10 * speed, value->median * speed, value->p90 * speed};
    }
    const double noise = noise_of(log_times(divided, percentile));
    if (noise >= least_noise) continue;
    least_noise = noise;
    best = std::move(divided);
  }
  return best;
}

double slowing_by_speed(TimeReadings from, TimeReadings to, Percentile percentile, double tick_us) {
  const double copy_us = quantiles(known_values(from, &TimeReading::copy_us, percentile)).median;
  return std::fmax(rise_of(from, to, &TimeReading::pace, percentile),
                   rise_of(from, to, &TimeReading::copy_us, percentile) - tick_us / copy_us);
}

// A call hands cache lines from core to core. The built-in kernels lose about half as many
// barriers' worth as is allowed here.
double slowing_by_distance(TimeReadings from, TimeReadings to, Percentile percentile) {
  const double barriers = percentile == &Quantiles::p90 ? 80 : 40;
  const double near_us = mean_of(known_values(from, &TimeReading::barrier_us, &Quantiles::median));
  const double far_us = mean_of(known_values(to, &TimeReading::barrier_us, &Quantiles::median));
  const double time_us = quantiles(known_values(from, &TimeReading::time_us, percentile)).median;
  return far_us > near_us ? std::fmin(far_us / near_us, 1 + barriers * (far_us - near_us) / time_us)
                          : 1;
}

}  // namespace kernelproof
