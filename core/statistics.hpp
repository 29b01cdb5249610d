// Percentiles, moments and distributions. Boost.Math is slow to compile, so it stays behind these.
#pragma once

#include <optional>
#include <vector>

namespace kernelproof {

struct Quantiles {
  double p10 = 0;
  double median = 0;
  double p90 = 0;
  bool is_mean = false;  ///< A mean stands for the median, since a file had no more.
};

/// See core/text/fields.hpp.
void fields(auto&& field, Quantiles& r) {
  field("p10", r.p10);
  field("median", r.median);
  field("p90", r.p90);
}

/// Linear interpolation, equal to numpy.percentile to the last bit. NaN if there are no values, or
/// if one of them is NaN.
Quantiles quantiles(std::vector<double> values);

/// The values in `count` consecutive parts, whose sizes differ by at most one. NaNs are left out.
std::vector<std::vector<double>> parts_of(const std::vector<double>& values, int count);
/// Each part's median.
std::vector<double> part_medians(const std::vector<double>& values, int count);

struct Interval {
  double low = 0;
  double high = 0;
  double confidence = 0;
};

/// The narrowest symmetric pair of order statistics that holds the true median with at least 95%
/// confidence, whatever the distribution. Fewer than six values have none.
std::optional<Interval> median_interval(std::vector<double> values);

/// NaN if there are no values.
double mean_of(const std::vector<double>& values);
/// The sample standard deviation. NaN for fewer than two values.
double deviation_of(const std::vector<double>& values);

/// The chance of a value above `z`, or above `t`.
double normal_tail(double z);
double student_tail(double t, std::size_t freedom);
/// The chance of `least` or more marked things among `drawn`, when `marked` of `all` are.
double hypergeometric_tail(std::size_t least, std::size_t drawn, std::size_t marked,
                           std::size_t all);
/// The `t` that has this tail above it.
double student_quantile(double tail, std::size_t freedom);

}  // namespace kernelproof
