// How a percentile of one benchmark's time has changed, and how surely.
#pragma once

#include <array>
#include <vector>

#include "analysis/compare/timings.hpp"

namespace kernelproof {

/// What one sample of a comparison is.
enum class SampleKind { round, process, run, pair };
constexpr auto enum_names(SampleKind /*any*/) {
  return std::array{"round", "process", "run", "pair"};
}

/// One benchmark in the runs of one side; null where a run lacks it.
struct Side {
  std::vector<const Timing*> runs;

  const Timing* first(Status status) const;
  /// Those of all its runs.
  std::vector<double> calls_us() const;
  Quantiles spread() const;
  /// One for each run that has a time, or for each of their processes.
  std::vector<TimeReading> readings(SampleKind kind) const;
  std::size_t count(SampleKind kind) const;
};

struct Estimate {
  double ratio = NAN;  ///< New over base.
  double low = NAN;    ///< Its interval, at the level of the test.
  double high = NAN;
  double p_value = NAN;
  std::size_t samples_needed = 0;  ///< A side, if there were too few for a test.
  bool from_moments = false;
  bool of_means = false;
  bool machine_may_explain = false;  ///< It would be clear, had the machine been steady.
  bool within_ticks = false;         ///< No number of samples would settle it.
};

/// With `in_turns`, the rounds of each pair were taken side by side.
Estimate estimate_change(const Side& base, const Side& now, Percentile percentile, SampleKind kind,
                         bool in_turns, double level);

}  // namespace kernelproof
