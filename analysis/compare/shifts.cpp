// Binary segmentation of the logarithms, after a running median has removed what does not last.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "analysis/compare/history.hpp"

namespace kernelproof {
namespace {

constexpr double least_noise = 0.002;
// A step must exceed this many standard errors. The best of all places is taken, and the noise is
// estimated from few runs, so a usual 2 or 3 would find shifts everywhere.
constexpr double least_score = 4.5;

double median_of(std::span<const double> values) {
  return quantiles({values.begin(), values.end()}).median;
}

// From the steps between neighbours, of which a shift or a spike changes few.
double noise_of(const std::vector<double>& values) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < values.size(); ++i)
    steps.push_back(std::abs(values[i] - values[i - 1]));
  constexpr double median_step_of_unit_noise = 0.954;
  return std::max(least_noise, median_of(steps) / median_step_of_unit_noise);
}

// Steps stay where they are; one or two values that stand apart do not.
std::vector<double> without_spikes(const std::vector<double>& values) {
  constexpr std::size_t window = 2 * lasting_runs - 1;
  std::vector<double> smooth;
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::size_t first = std::min(i - std::min(i, window / 2), values.size() - window);
    smooth.push_back(median_of(std::span(values).subspan(first, window)));
  }
  return smooth;
}

// Adds the best place to cut [first, end), and those of its parts, if the step there is clear.
void cut(const std::vector<double>& sums, std::size_t first, std::size_t end, double noise,
         std::vector<std::size_t>& cuts) {
  std::size_t best = 0;
  double best_score = least_score * noise;
  for (std::size_t at = first + lasting_runs; at + lasting_runs <= end; ++at) {
    const auto before = static_cast<double>(at - first);
    const auto after = static_cast<double>(end - at);
    const double step = (sums[end] - sums[at]) / after - (sums[at] - sums[first]) / before;
    const double score = std::abs(step) / std::sqrt(1 / before + 1 / after);
    if (score <= best_score) continue;
    best = at;
    best_score = score;
  }
  if (best == 0) return;
  cut(sums, first, best, noise, cuts);
  cuts.push_back(best);
  cut(sums, best, end, noise, cuts);
}

}  // namespace

std::vector<Shift> find_shifts(std::span<const double> medians, double threshold_percent) {
  if (medians.size() < 2 * lasting_runs) return {};
  std::vector<double> values;
  for (const double median : medians) values.push_back(std::log(median));
  const std::vector<double> smooth = without_spikes(values);
  std::vector<double> sums = {0};
  std::partial_sum(smooth.begin(), smooth.end(), std::back_inserter(sums));
  std::vector<std::size_t> cuts;
  cut(sums, 0, values.size(), noise_of(values), cuts);
  cuts.push_back(values.size());

  const auto level = [&](std::size_t first, std::size_t end) {
    return median_of(std::span(values).subspan(first, end - first));
  };
  std::vector<Shift> shifts;
  for (std::size_t i = 0; i + 1 < cuts.size(); ++i) {
    const double before = level(shifts.empty() ? 0 : shifts.back().begins, cuts[i]);
    const double after = level(cuts[i], cuts[i + 1]);
    if (std::abs(after - before) <= std::log1p(threshold_percent / 100)) continue;
    // A spike just before a step draws the running median's step forward.
    const auto is_new = [&](std::size_t at) {
      return (values[at] - (before + after) / 2) * (after - before) > 0;
    };
    std::size_t begins = cuts[i];
    for (std::size_t at = cuts[i]; at < cuts[i] + lasting_runs; ++at) {
      if (!is_new(at)) begins = at + 1;
    }
    if (begins + lasting_runs <= cuts[i + 1]) shifts.push_back({begins, std::exp(after - before)});
  }
  return shifts;
}

}  // namespace kernelproof
