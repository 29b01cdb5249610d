// Two-sided tests of whether times differ. Each returns a p-value.
#pragma once

#include <vector>

namespace kernelproof {

/// Mann and Whitney's U test: exact up to 60 values a side, and by the normal curve beyond. Ties
/// count against a difference.
double rank_test(const std::vector<double>& a, const std::vector<double>& b);
/// The smallest p-value that it can give for so many values.
double rank_test_floor(std::size_t a, std::size_t b);

/// Whether differences centre on 0, by the t test of their mean with a tenth trimmed from each
/// end. A rank test of ten pairs could not go below 0.002, too much for a suite of benchmarks.
double paired_test(std::vector<double> differences);
inline constexpr std::size_t least_pairs = 6;

}  // namespace kernelproof
