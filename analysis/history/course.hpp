// One figure of a benchmark from run to run, beside what the machine did.
#pragma once

#include "analysis/history/history.hpp"
#include "analysis/history/shifts.hpp"

namespace kernelproof {

struct Course {
  /// Of the timed points that `has_figure`. It is that percentile's logarithm, until it is changed.
  Course(const BenchmarkHistory& benchmark, Percentile of_percentile,
         const std::function<bool(const HistoryPoint&)>& has_figure);

  /// Takes out what the values owe to the speed of the machine, if they clearly follow it.
  void steady();
  /// The values, less the jumps that they make when the cores move apart and together.
  std::vector<double> without_distance() const;
  /// How much of a shift's size is left, once all that the machine can have done is taken from it.
  double beyond_machine(const Shift& shift) const;

  Percentile percentile;
  double stray_us = 0;
  double tick_us = 0;
  std::vector<std::size_t> places;  ///< Among the benchmark's points.
  std::vector<TimeReading> readings;
  std::vector<TimeReading> of_partner;  ///< Only if the values are ratios to its times.
  std::vector<double> log_ratios;       ///< To the partner; NaN where there is none.
  std::vector<double> values;
};

}  // namespace kernelproof
