#include "core/statistics.hpp"

#include <algorithm>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/statistics/univariate_statistics.hpp>
#include <cmath>
#include <limits>
#include <numbers>

namespace kernelproof {
namespace {

namespace math = boost::math;

// As in <cmath>, an argument outside the domain gives NaN, and an overflow infinity. Without long
// double, the figures do not depend on its width.
using Policy = math::policies::policy<math::policies::domain_error<math::policies::ignore_error>,
                                      math::policies::overflow_error<math::policies::ignore_error>,
                                      math::policies::promote_double<false>>;
using StudentsT = math::students_t_distribution<double, Policy>;

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

bool sort_if_ordered(std::vector<double>& values) {
  if (values.empty() || std::ranges::any_of(values, [](double v) { return std::isnan(v); })) {
    return false;
  }
  std::ranges::sort(values);
  return true;
}

// NumPy's own steps, roundings included: it interpolates from the nearer neighbour.
double percentile(const std::vector<double>& sorted, double percent) {
  const double position = static_cast<double>(sorted.size() - 1) * (percent / 100);
  const auto below = static_cast<std::size_t>(position);
  const double low = sorted[below];
  const double high = sorted[std::min(below + 1, sorted.size() - 1)];
  const double weight = position - static_cast<double>(below);
  return weight >= 0.5 ? high - (high - low) * (1 - weight) : low + (high - low) * weight;
}

}  // namespace

Quantiles quantiles(std::vector<double> values) {
  if (!sort_if_ordered(values)) return {nan, nan, nan};
  return {percentile(values, 10), percentile(values, 50), percentile(values, 90)};
}

std::vector<std::vector<double>> parts_of(const std::vector<double>& values, int count) {
  std::vector<std::vector<double>> parts;
  for (int i = 0; i < count; ++i) {
    parts.emplace_back(values.begin() + std::ssize(values) * i / count,
                       values.begin() + std::ssize(values) * (i + 1) / count);
    std::erase_if(parts.back(), [](double value) { return std::isnan(value); });
  }
  return parts;
}

std::vector<double> part_medians(const std::vector<double>& values, int count) {
  std::vector<double> medians;
  for (std::vector<double>& part : parts_of(values, count))
    medians.push_back(quantiles(std::move(part)).median);
  return medians;
}

// Stored summaries hold this very sum, which over many rounds is 1e-11 away from a library's.
std::optional<Interval> median_interval(std::vector<double> values) {
  if (!sort_if_ordered(values)) return std::nullopt;
  const auto n = static_cast<double>(values.size());
  std::optional<Interval> interval;
  // The median lies below value k (from 0) if at most k of n fair coins come up heads.
  double tail = 0;
  double log_chance = -n * std::numbers::ln2;
  for (std::size_t k = 0;; ++k) {
    tail += std::exp(log_chance);
    if (2 * tail > 0.05) return interval;
    interval = Interval{values[k], values[values.size() - 1 - k], 1 - 2 * tail};
    log_chance += std::log((n - static_cast<double>(k)) / static_cast<double>(k + 1));
  }
}

double mean_of(const std::vector<double>& values) {
  return values.empty() ? nan : math::statistics::mean(values);
}

double deviation_of(const std::vector<double>& values) {
  return values.size() < 2 ? nan : std::sqrt(math::statistics::sample_variance(values));
}

double normal_tail(double z) {
  return cdf(complement(math::normal_distribution<double, Policy>(), z));
}

double student_tail(double t, std::size_t freedom) {
  return cdf(complement(StudentsT(static_cast<double>(freedom)), t));
}

double hypergeometric_tail(std::size_t least, std::size_t drawn, std::size_t marked,
                           std::size_t all) {
  const auto log_ways = [](std::size_t of, std::size_t chosen) {
    const auto log_factorial = [](std::size_t n) {
      return std::lgamma(static_cast<double>(n + 1));
    };
    return log_factorial(of) - log_factorial(chosen) - log_factorial(of - chosen);
  };
  double tail = 0;
  for (std::size_t count = least; count <= std::min(drawn, marked); ++count) {
    if (drawn - count > all - marked) continue;
    tail += std::exp(log_ways(marked, count) + log_ways(all - marked, drawn - count) -
                     log_ways(all, drawn));
  }
  return tail;
}

double student_quantile(double tail, std::size_t freedom) {
  return quantile(complement(StudentsT(static_cast<double>(freedom)), tail));
}

}  // namespace kernelproof
