#include "analysis/compare/estimate.hpp"

#include <algorithm>

#include "analysis/compare/significance.hpp"

namespace kernelproof {
namespace {

// A time of 0 says only that a call was too quick to see.
constexpr double unseen_us = 1e-3;
// How far apart the medians of two processes of one program may be.
constexpr double cpu_process_spread = 1.75;
constexpr double gpu_process_spread = 1.25;
constexpr double further_for_tails = 1.25;

std::vector<double> without_nan(std::vector<double> values) {
  std::erase_if(values, [](double value) { return std::isnan(value); });
  return values;
}

double ratio_of(double now_us, double base_us) {
  return now_us == 0 || base_us == 0 ? std::max(now_us, unseen_us) / std::max(base_us, unseen_us)
                                     : now_us / base_us;
}

void apply(Estimate& estimate, const Student& logarithm, double level) {
  const double margin = logarithm.margin(level);
  estimate.p_value = logarithm.p_value();
  estimate.low = std::exp(logarithm.centre - margin);
  estimate.high = std::exp(logarithm.centre + margin);
}

// The geometric mean of the times within 5% of the calls to each side of a p10 or p90. The
// percentile itself jumps when a process happens to have one slow call fewer.
double time_around(std::vector<double> times_us, Percentile percentile) {
  if (times_us.empty()) return NAN;
  std::ranges::sort(times_us);
  const std::size_t tenth = (times_us.size() + 4) / 10;
  const std::size_t centre = percentile == &Quantiles::p10 ? tenth : times_us.size() - 1 - tenth;
  const std::size_t reach = std::min(times_us.size() / 20, tenth);
  double logarithms = 0;
  for (std::size_t i = centre - reach; i <= centre + reach; ++i)
    logarithms += std::log(times_us[i]);
  return std::exp(logarithms / static_cast<double>(2 * reach + 1));
}

// Rounds that were taken side by side pair the middle of the times, but not their ends.
double ratio_within_pair(const Timing& base, const Timing& now, Percentile percentile,
                         bool in_turns) {
  if (percentile != &Quantiles::median)
    return ratio_of(time_around(now.samples_us, percentile),
                    time_around(base.samples_us, percentile));
  std::vector<double> ratios(in_turns ? std::min(base.samples_us.size(), now.samples_us.size())
                                      : 0);
  for (std::size_t round = 0; round < ratios.size(); ++round)
    ratios[round] = ratio_of(now.samples_us[round], base.samples_us[round]);
  return ratios.empty() ? ratio_of(now.spread().median, base.spread().median)
                        : quantiles(ratios).median;
}

Estimate from_ratios(std::vector<double> ratios, double level) {
  Estimate estimate{.ratio = quantiles(ratios).median,
                    .samples_needed = ratios.size() < least_pairs ? least_pairs : 0};
  for (double& ratio : ratios) ratio = std::log(ratio);
  if (estimate.samples_needed == 0)
    apply(estimate, trimmed_mean(ratios, ratios.size() / 10), level);
  return estimate;
}

Estimate from_pairs(const Side& base, const Side& now, Percentile percentile, bool in_turns,
                    double level) {
  std::vector<double> ratios;
  for (std::size_t run = 0; run < base.runs.size(); ++run) {
    if (base.runs[run] != nullptr && now.runs[run] != nullptr)
      ratios.push_back(ratio_within_pair(*base.runs[run], *now.runs[run], percentile, in_turns));
  }
  return from_ratios(without_nan(ratios), level);
}

// A program gives a kernel the same shapes in the same order each time.
Estimate from_launches(const Timing& base, const Timing& now, double level) {
  std::vector<double> ratios(base.samples_us.size());
  std::ranges::transform(now.samples_us, base.samples_us, ratios.begin(), ratio_of);
  return from_ratios(ratios, level);
}

// As if each call were independent of the others.
Estimate from_calls(std::vector<double> base, std::vector<double> now, Percentile percentile,
                    double level) {
  if (std::ranges::count(base, 0.0) + std::ranges::count(now, 0.0) > 0) {
    for (auto* side : {&base, &now}) {
      for (double& time : *side) time = std::max(time, unseen_us);
    }
  }
  Estimate estimate{.ratio = quantiles(now).*percentile / quantiles(base).*percentile};
  if (percentile != &Quantiles::median) {
    if (percentile == &Quantiles::p10) {  // It is the p90 of the rates, whose ratio is the inverse.
      std::swap(base, now);
      for (auto* side : {&base, &now}) {
        for (double& time : *side) time = 1 / time;
      }
    }
    const auto interval = tail_interval(base, now, level);
    if (interval) std::tie(estimate.low, estimate.high) = *interval;
    estimate.samples_needed = interval ? 0 : tail_samples_needed(level);
  } else if (rank_test_floor(base.size(), now.size()) < level) {
    estimate.p_value = rank_test(base, now);
    std::tie(estimate.low, estimate.high) = ratio_interval(base, now, level);
  } else {
    while (rank_test_floor(estimate.samples_needed, estimate.samples_needed) >= level)
      ++estimate.samples_needed;
  }
  return estimate;
}

Moments moments_of(const Timing& timing) {
  if (timing.moments) return *timing.moments;
  std::vector<double> sorted = timing.samples_us;
  std::ranges::sort(sorted);
  const std::size_t quarter = sorted.size() / 4;
  return {mean_of(sorted), deviation_of(sorted), std::ssize(sorted), quantiles(sorted).median,
          sorted.empty() ? NAN : sorted[sorted.size() - 1 - quarter] - sorted[quarter]};
}

// What one sample adds to the error of the centre. Of normal samples, the interquartile range is
// 1.349 deviations, and the median's error 1.253 times the mean's. A few samples have no quartiles
// to speak of.
double scatter_us(const Moments& side) {
  constexpr std::int64_t least_for_quartiles = 10;
  if (!side.has_median()) return side.deviation_us;
  const bool has_quartiles = side.interquartile_us >= 0 && side.count >= least_for_quartiles;
  return 1.253 * (has_quartiles ? side.interquartile_us / 1.349 : side.deviation_us);
}

// Welch's test of the logarithms of the medians or, if a side has none, of the means.
Estimate from_moments(Moments base, Moments now, double level) {
  constexpr std::int64_t least_count = 3;
  constexpr double most_freedom = 1000;  // More would change nothing, and take longer.
  if (!base.has_median() || !now.has_median()) base.median_us = now.median_us = NAN;
  Estimate estimate{.ratio = ratio_of(now.centre_us(), base.centre_us()),
                    .from_moments = true,
                    .of_means = !base.has_median()};
  double variance = 0;
  double spent = 0;
  for (const Moments& side : {base, now}) {
    if (side.count < least_count || !std::isfinite(scatter_us(side)))
      estimate.samples_needed = least_count;
    const double own = std::pow(scatter_us(side) / std::max(side.centre_us(), unseen_us), 2) /
                       static_cast<double>(side.count);
    variance += own;
    spent += own * own / static_cast<double>(side.count - 1);
  }
  if (estimate.samples_needed > 0) return estimate;
  const double freedom =
      spent > 0 ? std::clamp(variance * variance / spent, 1.0, most_freedom) : most_freedom;
  apply(estimate,
        {std::log(estimate.ratio), std::sqrt(variance), static_cast<std::size_t>(freedom)}, level);
  return estimate;
}

// Widens the interval by what the yardsticks show of the machine, and by as much of the difference
// as a factor of `unseen` could be, which nothing in the runs would show.
void allow_for_machine(Estimate& estimate, TimeReadings base, TimeReadings now,
                       Percentile percentile, double tick_us, double unseen) {
  const auto slowing = [&](TimeReadings from, TimeReadings to) {
    return slowing_by_speed(from, to, percentile, tick_us) *
           slowing_by_distance(from, to, percentile);
  };
  const double apart = std::min(std::max(estimate.ratio, 1 / estimate.ratio), unseen);
  const auto allowance = [&](double shown) {  // A kernel follows a yardstick only roughly.
    return std::max(apart, shown * std::min(apart, 1.25));
  };
  const auto is_clear = [&] { return estimate.low > 1 || estimate.high < 1; };
  const bool was_clear = is_clear();
  estimate.low = std::min(estimate.low / slowing(base, now),
                          estimate.ratio / allowance(slowing(base, now)) * (1 - 1e-9));
  estimate.high = std::max(estimate.high * slowing(now, base),
                           estimate.ratio * allowance(slowing(now, base)) * (1 + 1e-9));
  estimate.machine_may_explain = was_clear && !is_clear();
}

double tick_of(const Side& base, const Side& now) {
  return std::max(base.first(Status::pass)->tick_us, now.first(Status::pass)->tick_us);
}

// The rounds of one process say nothing of how far the next may be from it.
Estimate from_one_process(const Side& base, const Side& now, Percentile percentile, double level) {
  Estimate estimate = from_calls(base.calls_us(), now.calls_us(), percentile, level);
  const Timing& one = *base.first(Status::pass);
  if (estimate.samples_needed > 0 || !one.has_rounds || !now.first(Status::pass)->has_rounds)
    return estimate;
  const double apart = one.is_gpu_time ? gpu_process_spread : cpu_process_spread;
  allow_for_machine(estimate, base.readings(SampleKind::run), now.readings(SampleKind::run),
                    percentile, tick_of(base, now),
                    percentile == &Quantiles::p90 ? apart * further_for_tails : apart);
  return estimate;
}

Estimate from_processes(const Side& base, const Side& now, Percentile percentile, SampleKind kind,
                        double level) {
  std::vector<TimeReading> all = base.readings(kind);
  const std::ptrdiff_t cut = std::ssize(all);
  std::ranges::copy(now.readings(kind), std::back_inserter(all));
  const double plain_ratio = ratio_of(now.spread().*percentile, base.spread().*percentile);
  if (std::cmp_less(std::min(cut, std::ssize(all) - cut), least_processes) ||
      std::isnan(plain_ratio))
    return {.ratio = plain_ratio, .samples_needed = least_processes};
  const auto difference = [&](const std::vector<double>& values) {
    return trimmed_difference({values.begin(), values.begin() + cut},
                              {values.begin() + cut, values.end()});
  };
  all = steadied(all, percentile, [&](auto& values) { return difference(values).error; });
  const Student logarithm = difference(log_times(all, percentile));
  Estimate estimate{.ratio = std::exp(logarithm.centre)};
  apply(estimate, logarithm, level);
  // The calls themselves must show it too: the times as they were, and at the ends enough of them.
  const Estimate of_calls = percentile == &Quantiles::p90
                                ? from_calls(base.calls_us(), now.calls_us(), percentile, level)
                                : Estimate{};
  if (std::fmin(plain_ratio, of_calls.low) <= 1) estimate.low = std::min(estimate.low, 1.0);
  if (std::fmax(plain_ratio, of_calls.high) >= 1) estimate.high = std::max(estimate.high, 1.0);
  const Timing& one = *base.first(Status::pass);
  if (one.has_rounds) {
    allow_for_machine(estimate, TimeReadings(all).first(cut), TimeReadings(all).subspan(cut),
                      percentile, tick_of(base, now),
                      one.is_gpu_time ? 1 : 1 + stray_time_us / base.spread().*percentile);
  }
  return estimate;
}

// Each side's time may be off by a tick of its clock, however many samples agree.
void allow_for_ticks(Estimate& estimate, double tick_us, double base_us) {
  const double share = tick_us / std::max(base_us, unseen_us);
  estimate.low /= 1 + 2 * share;
  estimate.high *= 1 + 2 * share;
  estimate.within_ticks = share > 0.01 && std::abs(estimate.ratio - 1) < 2.5 * share;
}

}  // namespace

const Timing* Side::first(Status status) const {
  const auto found = std::ranges::find_if(
      runs, [&](const Timing* run) { return run != nullptr && run->status == status; });
  return found != runs.end() ? *found : nullptr;
}

std::vector<double> Side::calls_us() const {
  std::vector<double> all;
  for (const Timing* run : runs) {
    if (run != nullptr) all.insert(all.end(), run->samples_us.begin(), run->samples_us.end());
  }
  return all;
}

Quantiles Side::spread() const {
  if (std::ranges::none_of(runs, [](const Timing* run) { return run != nullptr && run->moments; }))
    return quantiles(calls_us());
  std::vector<double> centres_us;
  bool is_mean = false;
  for (const TimeReading& run : readings(SampleKind::run)) {
    centres_us.push_back(run.time_us.median);
    is_mean |= run.time_us.is_mean;
  }
  return {NAN, quantiles(centres_us).median, NAN, is_mean};
}

std::vector<TimeReading> Side::readings(SampleKind kind) const {
  std::vector<TimeReading> all;
  for (const Timing* run : runs) {
    if (run != nullptr)
      std::ranges::copy(run->readings(kind == SampleKind::process ? run->processes : 1),
                        std::back_inserter(all));
  }
  std::erase_if(all, [](const TimeReading& each) { return std::isnan(each.time_us.median); });
  return all;
}

std::size_t Side::count(SampleKind kind) const {
  if (kind != SampleKind::round || runs[0] == nullptr) return readings(kind).size();
  return runs[0]->moments ? runs[0]->moments->count : runs[0]->samples_us.size();
}

Estimate estimate_change(const Side& base, const Side& now, Percentile percentile, SampleKind kind,
                         bool in_turns, double level) {
  const double base_us = base.spread().*percentile;
  if (std::isnan(base_us + now.spread().*percentile) && percentile != &Quantiles::median) return {};
  Estimate estimate;
  if (kind == SampleKind::pair) {
    estimate = from_pairs(base, now, percentile, in_turns, level);
  } else if (kind != SampleKind::round) {
    estimate = from_processes(base, now, percentile, kind, level);
  } else if (base.runs[0]->are_launches && base.count(kind) == now.count(kind) &&
             percentile == &Quantiles::median) {
    estimate = from_launches(*base.runs[0], *now.runs[0], level);
  } else if (base.runs[0]->moments || now.runs[0]->moments) {
    estimate = from_moments(moments_of(*base.runs[0]), moments_of(*now.runs[0]), level);
  } else {
    estimate = from_one_process(base, now, percentile, level);
  }
  allow_for_ticks(estimate, tick_of(base, now), base_us);
  return estimate;
}

}  // namespace kernelproof
