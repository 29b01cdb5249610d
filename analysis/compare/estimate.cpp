#include "analysis/compare/estimate.hpp"

#include <algorithm>

#include "analysis/compare/significance.hpp"

namespace kernelproof {
namespace {

// A time of 0 says only that a call was too quick to see.
constexpr double unseen_us = 1e-3;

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

double ratio_within_pair(const Timing& base, const Timing& now, bool in_turns) {
  std::vector<double> ratios(in_turns ? std::min(base.samples_us.size(), now.samples_us.size())
                                      : 0);
  for (std::size_t round = 0; round < ratios.size(); ++round)
    ratios[round] = ratio_of(now.samples_us[round], base.samples_us[round]);
  return ratios.empty() ? ratio_of(now.spread().median, base.spread().median)
                        : quantiles(ratios).median;
}

Estimate from_ratios(std::vector<double> ratios, double level) {
  Estimate estimate{.ratio = quantiles(ratios),
                    .samples_needed = ratios.size() < least_pairs ? least_pairs : 0};
  for (double& ratio : ratios) ratio = std::log(ratio);
  if (estimate.samples_needed == 0) apply(estimate, trimmed_mean(ratios), level);
  return estimate;
}

Estimate from_pairs(const Side& base, const Side& now, bool in_turns, double level) {
  std::vector<double> ratios;
  for (std::size_t run = 0; run < base.runs.size(); ++run) {
    if (base.runs[run] != nullptr && now.runs[run] != nullptr)
      ratios.push_back(ratio_within_pair(*base.runs[run], *now.runs[run], in_turns));
  }
  return from_ratios(without_nan(ratios), level);
}

// A program gives a kernel the same shapes in the same order each time.
Estimate from_launches(const Timing& base, const Timing& now, double level) {
  std::vector<double> ratios(base.samples_us.size());
  std::ranges::transform(now.samples_us, base.samples_us, ratios.begin(), ratio_of);
  return from_ratios(ratios, level);
}

Estimate from_samples(std::vector<double> base, std::vector<double> now, double level) {
  if (std::ranges::count(base, 0.0) + std::ranges::count(now, 0.0) > 0) {
    for (auto* side : {&base, &now}) {
      for (double& time : *side) time = std::max(time, unseen_us);
    }
  }
  const Quantiles below = quantiles(base);
  const Quantiles above = quantiles(now);
  Estimate estimate{
      .ratio = {above.p10 / below.p10, above.median / below.median, above.p90 / below.p90}};
  if (rank_test_floor(base.size(), now.size()) < level) {
    estimate.p_value = rank_test(base, now);
    std::tie(estimate.low, estimate.high) = ratio_interval(base, now, level);
    return estimate;
  }
  while (rank_test_floor(estimate.samples_needed, estimate.samples_needed) >= level)
    ++estimate.samples_needed;
  return estimate;
}

Moments moments_of(const Timing& timing) {
  if (timing.moments) return *timing.moments;
  return {mean_of(timing.samples_us), deviation_of(timing.samples_us),
          std::ssize(timing.samples_us)};
}

// Welch's test of the means' logarithms.
Estimate from_moments(const Moments& base, const Moments& now, double level) {
  constexpr std::int64_t least_count = 3;
  constexpr double most_freedom = 1000;  // More would change nothing, and take longer.
  Estimate estimate{.ratio = {NAN, ratio_of(now.mean_us, base.mean_us), NAN}, .from_moments = true};
  double variance = 0;
  double spent = 0;
  for (const Moments& side : {base, now}) {
    if (side.count < least_count || !std::isfinite(side.deviation_us))
      estimate.samples_needed = least_count;
    const double own = std::pow(side.deviation_us / std::max(side.mean_us, unseen_us), 2) /
                       static_cast<double>(side.count);
    variance += own;
    spent += own * own / static_cast<double>(side.count - 1);
  }
  if (estimate.samples_needed > 0) return estimate;
  const double freedom =
      spent > 0 ? std::clamp(variance * variance / spent, 1.0, most_freedom) : most_freedom;
  apply(estimate,
        {std::log(estimate.ratio.median), std::sqrt(variance), static_cast<std::size_t>(freedom)},
        level);
  return estimate;
}

// Two processes differ by more than the rounds of either suggest. How much more shows in how the
// baseline has moved between them, and in how far the times have wandered within each.
void allow_for_machine(Estimate& estimate, const Timing& base, const Timing& now) {
  constexpr double most_wander =
      1.5;  // So that twice the time is still seen on a restless machine.
  constexpr double steady_width = 1.25;
  const auto width = [](const Quantiles& value) { return value.p90 / value.p10; };
  const bool is_slower = estimate.ratio.median > 1;
  const auto onward = [&](double ratio) { return is_slower ? ratio : 1 / ratio; };
  const bool has_copy = base.yardstick && now.yardstick;
  const double moved =
      has_copy ? std::max(onward(now.yardstick->median / base.yardstick->median), 1.0) : 1;
  const bool is_steady =
      !has_copy || std::max(width(*base.yardstick), width(*now.yardstick)) < steady_width;
  const double wander = std::min(std::max(width(base.spread()), width(now.spread())), most_wander);
  const double allowance =
      is_steady ? moved * wander
                : std::max(std::sqrt(moved) * wander, std::min(moved, most_wander) * 1.02);
  if (!std::isfinite(allowance)) return;
  // A disturbance adds time, so a real change moves the fastest rounds too.
  const double sure =
      std::min(onward(estimate.ratio.median), onward(estimate.ratio.p10)) / allowance;
  const double most = onward(estimate.ratio.median) * allowance;
  estimate.machine_may_explain = sure <= 1 && (estimate.low > 1 || estimate.high < 1);
  estimate.low = std::min(estimate.low, is_slower ? sure : 1 / most);
  estimate.high = std::max(estimate.high, is_slower ? most : 1 / sure);
}

// Each side's time may be off by a tick of its clock, however many samples agree.
void allow_for_ticks(Estimate& estimate, const Side& base, const Side& now, SampleKind kind) {
  const double tick_us =
      std::max(base.first(Status::pass)->tick_us, now.first(Status::pass)->tick_us);
  const double share = tick_us / std::max(base.spread(kind).median, unseen_us);
  estimate.low /= 1 + 2 * share;
  estimate.high *= 1 + 2 * share;
  estimate.within_ticks = share > 0.01 && std::abs(estimate.ratio.median - 1) < 2.5 * share;
}

}  // namespace

const Timing* Side::first(Status status) const {
  const auto found = std::ranges::find_if(
      runs, [&](const Timing* run) { return run != nullptr && run->status == status; });
  return found != runs.end() ? *found : nullptr;
}

std::vector<double> Side::medians() const {
  std::vector<double> all;
  all.reserve(runs.size());
  for (const Timing* run : runs) all.push_back(run != nullptr ? run->spread().median : NAN);
  return all;
}

Quantiles Side::spread(SampleKind kind) const {
  return kind == SampleKind::round && runs[0] != nullptr ? runs[0]->spread()
                                                         : quantiles(without_nan(medians()));
}

std::size_t Side::count(SampleKind kind) const {
  if (kind != SampleKind::round || runs[0] == nullptr) return without_nan(medians()).size();
  return runs[0]->moments ? runs[0]->moments->count : runs[0]->samples_us.size();
}

Estimate estimate_change(const Side& base, const Side& now, SampleKind kind, bool in_turns,
                         double level) {
  Estimate estimate;
  if (kind == SampleKind::pair) {
    estimate = from_pairs(base, now, in_turns, level);
  } else if (kind == SampleKind::run) {
    estimate = from_samples(without_nan(base.medians()), without_nan(now.medians()), level);
  } else if (base.runs[0]->are_launches && base.count(kind) == now.count(kind)) {
    estimate = from_launches(*base.runs[0], *now.runs[0], level);
  } else if (base.runs[0]->moments || now.runs[0]->moments) {
    estimate = from_moments(moments_of(*base.runs[0]), moments_of(*now.runs[0]), level);
  } else {
    estimate = from_samples(base.runs[0]->samples_us, now.runs[0]->samples_us, level);
    if (estimate.samples_needed == 0 && base.runs[0]->has_rounds && now.runs[0]->has_rounds)
      allow_for_machine(estimate, *base.runs[0], *now.runs[0]);
  }
  allow_for_ticks(estimate, base, now, kind);
  return estimate;
}

}  // namespace kernelproof
