// Two-sided tests of whether times differ, with the intervals that belong to them.
#pragma once

#include <cmath>
#include <optional>
#include <vector>

namespace kernelproof {

/// Mann and Whitney's U test: exact up to 60 values a side, and by the normal curve beyond. Ties
/// count against a difference. It returns a p-value.
double rank_test(const std::vector<double>& a, const std::vector<double>& b);
/// The smallest p-value that it can give for so many values.
double rank_test_floor(std::size_t a, std::size_t b);
/// The ratios of `now` over `base` that it does not reject at that level, which it must be able to
/// reach.
std::pair<double, double> ratio_interval(std::vector<double> base, std::vector<double> now,
                                         double level);

/// The same for the ratio of the two sides' p90s, by how many of the highest tenth of all values
/// may be one side's. Empty if there are too few values for that level.
std::optional<std::pair<double, double>> tail_interval(std::vector<double> base,
                                                       std::vector<double> now, double level);
/// How many values a side it takes.
std::size_t tail_samples_needed(double level);

/// An estimate whose error follows Student's distribution.
struct Student {
  double centre = 0;
  double error = 0;
  std::size_t freedom = 0;

  /// Of the true value being 0.
  double p_value() const;
  /// Half the width of the interval at that level.
  double margin(double level) const;
};

/// The mean of two or more values, without so many at each end. A rank test of ten pairs could not
/// go below 0.002, too much for a suite of benchmarks.
Student trimmed_mean(std::vector<double> values, std::size_t cut);
inline constexpr std::size_t least_pairs = 6;

/// Yuen's test of `now` less `base`. From six values on, one at each end of a side is trimmed.
Student trimmed_difference(const std::vector<double>& base, const std::vector<double>& now);
inline constexpr std::size_t least_processes = 3;

}  // namespace kernelproof
