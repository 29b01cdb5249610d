// Percentiles, and a confidence interval for a median.
#pragma once

#include <optional>
#include <span>
#include <vector>

namespace kernelproof {

struct Quantiles {
  double p10 = 0;
  double median = 0;
  double p90 = 0;
};

/// See core/text/fields.hpp.
template <class Field>
void fields(Field&& field, Quantiles& r) {
  field("p10", r.p10);
  field("median", r.median);
  field("p90", r.p90);
}

/// Linear interpolation, equal to numpy.percentile to the last bit. NaN if there are no values, or
/// if one of them is NaN.
Quantiles quantiles(std::vector<double> values);

struct Interval {
  double low = 0;
  double high = 0;
  double confidence = 0;
};

/// The narrowest symmetric pair of order statistics that holds the true median with at least 95%
/// confidence, whatever the distribution. Fewer than six values have none.
std::optional<Interval> median_interval(std::vector<double> values);

}  // namespace kernelproof
