// From the estimates of a benchmark's percentiles to its verdict.
#include <algorithm>

#include "analysis/compare/compare.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr double unmistakable_ratio = 2 - 1e-9;
// A p10 or p90 rests on a few calls, so its interval may reach this many thresholds and be `same`.
constexpr double reach_of_ends = 5;

double limit_of(const BenchmarkChange& result, double thresholds = 1) {
  return 1 + thresholds * result.threshold_percent / 100;
}

Change tested_verdict(const Estimate& estimate, double limit, double reach) {
  if (estimate.ratio > limit) return estimate.low > 1 ? Change::regression : Change::inconclusive;
  if (estimate.ratio < 1 / limit && estimate.high < 1) return Change::improvement;
  return estimate.low >= 1 / reach && estimate.high <= reach ? Change::same : Change::inconclusive;
}

Change median_verdict(const Estimate& estimate, double limit) {
  if (estimate.samples_needed == 0) return tested_verdict(estimate, limit, limit);
  const double size = std::max(estimate.ratio, 1 / estimate.ratio);
  if (!(size >= std::max(unmistakable_ratio, limit)) || estimate.within_ticks)
    return Change::inconclusive;
  return estimate.ratio > 1 ? Change::regression : Change::improvement;
}

// With too few samples for a test of its own, it can only agree with the median, or leave it open.
Change end_verdict(const Estimate& estimate, const BenchmarkChange& result) {
  const double limit = limit_of(result);
  const double reach = limit_of(result, reach_of_ends);
  if (estimate.samples_needed == 0) return tested_verdict(estimate, limit, reach);
  const Change median = *result.median.verdict;
  if (median == Change::inconclusive || (median == Change::regression && estimate.ratio > limit) ||
      (median == Change::improvement && estimate.ratio < 1 / limit))
    return median;
  return estimate.ratio <= reach ? Change::same : Change::inconclusive;
}

bool has_ends(const Side& side) {
  return std::ranges::any_of(side.runs, [](const Timing* run) {
    return run != nullptr && !run->are_launches &&
           run->samples_us.size() / run->processes >= least_calls_for_ends;
  });
}

std::string shortage_text(const BenchmarkChange& result, const Changes& changes) {
  if (result.deciding().from_moments) return "it has no deviation, or fewer than 3 samples";
  constexpr std::array units = {"rounds a side", "processes a side", "runs a side", "pairs"};
  const bool of_launches =
      changes.metric == kernel_metric && changes.sample_kind == SampleKind::round;
  return fmt::format(
      "it has {} and {}, and needs {} {}", result.base_samples, result.new_samples,
      result.deciding().samples_needed,
      of_launches ? "launches a side" : units.at(static_cast<std::size_t>(changes.sample_kind)));
}

std::string reason_of(const BenchmarkChange& result, const Changes& changes) {
  const Estimate& estimate = result.deciding();
  const bool is_open = result.verdict == Change::inconclusive;
  if (estimate.samples_needed > 0) {
    return fmt::format("{}too few samples: {}",
                       result.is_by_tail() ? "its p90 is higher, with "
                       : is_open           ? ""
                                           : "judged by its size alone, with ",
                       shortage_text(result, changes));
  }
  if (result.verdict == Change::regression && result.is_by_tail())
    return fmt::format("its p90 is {:.3f} times the base's ({})", estimate.ratio,
                       interval_text(estimate));
  if (!is_open) return "";
  if (estimate.within_ticks)
    return "the times differ by at most two ticks of the clock, which is too coarse for them";
  if (!estimate.machine_may_explain)
    return fmt::format("{} interval reaches past the threshold; more samples would tell",
                       result.is_by_tail() ? "its p90's" : "its");
  return changes.sample_kind == SampleKind::round
             ? "two processes of one program can differ as much; `ab` or `run --processes 6` would "
               "tell"
             : "the machine itself may have changed as much between the runs; `ab` would tell";
}

}  // namespace

void judge_times(BenchmarkChange& result, const Side& base, const Side& now,
                 const Changes& changes) {
  const auto estimate_of = [&](Percentile percentile) {
    return estimate_change(base, now, percentile, changes.sample_kind, changes.in_turns,
                           changes.significance);
  };
  result.median = {estimate_of(&Quantiles::median)};
  result.median.verdict = median_verdict(result.median.estimate, limit_of(result));
  result.p10 = {estimate_of(&Quantiles::p10)};
  result.p90 = {estimate_of(&Quantiles::p90)};
  for (PercentileChange* end : {&result.p10, &result.p90}) {
    if (has_ends(base) && has_ends(now) && !std::isnan(end->estimate.ratio))
      end->verdict = end_verdict(end->estimate, result);
  }
  result.verdict = std::min(*result.median.verdict, result.p90.verdict.value_or(Change::same));
  result.reason = reason_of(result, changes);
  const auto is_open = [](const PercentileChange& change) {
    return change.verdict == Change::inconclusive && !change.estimate.within_ticks;
  };
  result.wants_samples =
      result.median.estimate.samples_needed > 0 ||
      (result.verdict == Change::inconclusive && (is_open(result.median) || is_open(result.p90)));
}

}  // namespace kernelproof
