#include "analysis/compare/significance.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/statistics.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t max_exact_side = 60;

// The chance that U is at most each value. Of i values of one side and j of the other, the largest
// is the first side's with chance i / (i + j), and then adds j to U.
const std::vector<double>& u_distribution(std::size_t m, std::size_t n) {
  static std::map<std::pair<std::size_t, std::size_t>, std::vector<double>> known;
  std::vector<double>& result = known[{m, n}];
  if (!result.empty()) return result;
  std::vector<std::vector<double>> chances(n + 1, {1.0});
  for (std::size_t i = 1; i <= m; ++i) {
    for (std::size_t j = 1; j <= n; ++j) {
      const double share = static_cast<double>(i) / static_cast<double>(i + j);
      std::vector<double> next(i * j + 1);
      for (std::size_t u = 0; u < chances[j].size(); ++u) next[u + j] = share * chances[j][u];
      for (std::size_t u = 0; u < chances[j - 1].size(); ++u)
        next[u] += (1 - share) * chances[j - 1][u];
      chances[j] = std::move(next);
    }
  }
  std::partial_sum(chances[n].begin(), chances[n].end(), std::back_inserter(result));
  return result;
}

double u_p_value(double u, std::size_t m, std::size_t n) {
  if (m == 0 || n == 0) return 1;
  if (m <= max_exact_side && n <= max_exact_side) {
    return std::min(1.0, 2 * u_distribution(m, n)[static_cast<std::size_t>(std::ceil(u))]);
  }
  const auto pairs = static_cast<double>(m * n);
  const double deviation = std::sqrt(pairs * static_cast<double>(m + n + 1) / 12);
  return std::min(1.0, 2 * normal_tail((pairs / 2 - u - 0.5) / deviation));
}

// Of 1 to `most`, where it holds up to some number and no further; 0 if it holds for none.
template <class Holds>
std::size_t last_that_holds(std::size_t most, const Holds& holds) {
  std::size_t least = 0;
  while (least < most) {
    const std::size_t middle = most - (most - least) / 2;
    holds(middle) ? least = middle : most = middle - 1;
  }
  return least;
}

}  // namespace

double rank_test(const std::vector<double>& a, const std::vector<double>& b) {
  std::vector<double> sorted = b;
  std::ranges::sort(sorted);
  double u = 0;
  for (const double value : a) {
    const auto [first, last] = std::equal_range(sorted.begin(), sorted.end(), value);
    u += static_cast<double>(first - sorted.begin()) + static_cast<double>(last - first) / 2;
  }
  return u_p_value(std::min(u, static_cast<double>(a.size() * b.size()) - u), a.size(), b.size());
}

double rank_test_floor(std::size_t a, std::size_t b) { return u_p_value(0, a, b); }

// Hodges and Lehmann's interval: the ratios of all pairs of values, less as many at each end as U
// may be.
std::pair<double, double> ratio_interval(std::vector<double> base, std::vector<double> now,
                                         double level) {
  constexpr std::size_t most_values = 400;  // Thinning a longer side only widens the interval.
  for (std::vector<double>* side : {&base, &now}) {
    if (side->size() <= most_values) continue;
    std::ranges::sort(*side);
    for (std::size_t i = 0; i < most_values; ++i)
      (*side)[i] = (*side)[(2 * i + 1) * side->size() / (2 * most_values)];
    side->resize(most_values);
  }
  std::vector<double> ratios;
  ratios.reserve(base.size() * now.size());
  for (const double above : now) {
    for (const double below : base) ratios.push_back(above / below);
  }
  const auto cut =
      static_cast<std::ptrdiff_t>(last_that_holds(ratios.size() / 2, [&](std::size_t u) {
        return u_p_value(static_cast<double>(u), base.size(), now.size()) < level;
      }));
  std::ranges::nth_element(ratios, ratios.begin() + cut);
  const double low = ratios[cut];
  std::ranges::nth_element(ratios, ratios.end() - 1 - cut);
  return {low, ratios[ratios.size() - 1 - cut]};
}

std::optional<std::pair<double, double>> tail_interval(std::vector<double> base,
                                                       std::vector<double> now, double level) {
  std::ranges::sort(base, std::greater());
  std::ranges::sort(now, std::greater());
  const std::size_t all = base.size() + now.size();
  const std::size_t highest = all / 10;
  // Dividing `own` by less would put more of it among the highest than chance allows.
  const auto least_ratio = [&](const std::vector<double>& own, const std::vector<double>& other) {
    const std::size_t most = last_that_holds(highest, [&](std::size_t count) {
      return hypergeometric_tail(count, highest, own.size(), all) >= level / 2;
    });
    return most < std::min(highest, own.size()) && highest - most <= other.size()
               ? own[most] / other[highest - most - 1]
               : NAN;
  };
  const std::pair interval{least_ratio(now, base), 1 / least_ratio(base, now)};
  return std::isnan(interval.first + interval.second) ? std::nullopt : std::optional(interval);
}

std::size_t tail_samples_needed(double level) {
  std::size_t count = 10;
  while (hypergeometric_tail(count / 5, count / 5, count, 2 * count) >= level / 2) count += 5;
  return count;
}

double Student::p_value() const {
  return centre == 0 ? 1 : 2 * student_tail(std::abs(centre / error), freedom);
}

double Student::margin(double level) const { return student_quantile(level / 2, freedom) * error; }

Student trimmed_mean(std::vector<double> values, std::size_t cut) {
  std::ranges::sort(values);
  const auto count = static_cast<double>(values.size());
  const auto kept = static_cast<double>(values.size() - 2 * cut);
  const double mean = mean_of({values.begin() + cut, values.end() - cut});
  // The trimmed mean's error comes from the values with their ends drawn in.
  const double low = values[cut];
  const double high = values[values.size() - 1 - cut];
  for (double& value : values) value = std::clamp(value, low, high);
  return {mean, deviation_of(values) * std::sqrt((count - 1) / (kept * (kept - 1))),
          values.size() - 2 * cut - 1};
}

Student trimmed_difference(const std::vector<double>& base, const std::vector<double>& now) {
  const Student below = trimmed_mean(base, (base.size() + 4) / 10);
  const Student above = trimmed_mean(now, (now.size() + 4) / 10);
  return {above.centre - below.centre, std::hypot(below.error, above.error),
          2 * std::min(below.freedom, above.freedom)};
}

}  // namespace kernelproof
