// What the machine did between two sets of times. A run times work that no user's code can change
// in the same rounds as its kernels: the copy, and the device's conditions.
#pragma once

#include <cmath>
#include <functional>
#include <span>
#include <vector>

#include "core/statistics.hpp"

namespace kernelproof {

using Percentile = double Quantiles::*;

/// Each has a value for every round, or none.
struct Yardsticks {
  std::vector<double> copy_us;
  std::vector<double> pace;  ///< The time of fixed arithmetic, in any unit.
  std::vector<double> barrier_us;
};

/// A benchmark in one process or one run, and the yardsticks beside it. What is unknown is NaN.
struct TimeReading {
  Quantiles time_us{NAN, NAN, NAN};
  Quantiles copy_us{NAN, NAN, NAN};
  Quantiles pace{NAN, NAN, NAN};
  Quantiles barrier_us{NAN, NAN, NAN};
};
using TimeReadings = std::span<const TimeReading>;

std::vector<double> log_times(TimeReadings readings, Percentile percentile);

/// The readings as a steady machine would have given them: divided by the yardstick that the times
/// follow, if that clearly lessens `noise_of` their logarithms.
std::vector<TimeReading> steadied(
    TimeReadings readings, Percentile percentile,
    const std::function<double(const std::vector<double>&)>& noise_of);

/// By what factor, from 1 up, the machine may have made the times of `to` longer than those of
/// `from`: through its cores and its memory, and through the distance between its cores.
double slowing_by_speed(TimeReadings from, TimeReadings to, Percentile percentile, double tick_us);
double slowing_by_distance(TimeReadings from, TimeReadings to, Percentile percentile);

/// A barrier that takes this many times as long is one between cores that lie further apart.
inline constexpr double distant_barrier = 1.5;

/// What a few cache misses add to a call on a CPU, for many processes in a row.
inline constexpr double stray_time_us = 0.1;

}  // namespace kernelproof
