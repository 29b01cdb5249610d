#include "analysis/summary/summary.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "analysis/summary/conditions.hpp"

namespace kernelproof {
namespace {

constexpr double nan = std::numeric_limits<double>::quiet_NaN();

const TwinRecord* passed_twin(const CaseRecord& record, const std::string& name) {
  return record.passes(name) ? find_named(record.twins, name) : nullptr;
}

const Series* find_series(const CaseRecord& record, const TwinRecord* twin, const char* metric) {
  const Samples* samples = twin != nullptr ? find_named(record.samples, twin->name) : nullptr;
  return samples != nullptr ? find_named(samples->series, metric) : nullptr;
}

TimingSummary summarize(const Samples& samples) {
  TimingSummary summary{samples.name, {}};
  for (const Series& series : samples.series) {
    summary.metrics.push_back({series.name, quantiles(series.values)});
  }
  return summary;
}

Verdict judge(double median, const std::optional<Interval>& interval) {
  if (!interval) return Verdict::too_few_rounds;
  if (interval->low > 1 && median > 1 + least_difference) return Verdict::faster;
  if (interval->high < 1 && 1 / median > 1 + least_difference) return Verdict::slower;
  return Verdict::same;
}

void compare(CaseSummary& summary, Question question, const std::string& base_name,
             const TwinRecord& candidate) {
  const char* metric =
      question == Question::graph_replay ? metric::host_single : metric::device_single;
  const TwinRecord* base = passed_twin(*summary.record, base_name);
  const Series* above = find_series(*summary.record, base, metric);
  const Series* below = find_series(*summary.record, &candidate, metric);
  if (above == nullptr || below == nullptr || base == &candidate) return;
  std::vector<double> ratios(std::min(above->values.size(), below->values.size()));
  for (std::size_t i = 0; i < ratios.size(); ++i) ratios[i] = above->values[i] / below->values[i];
  const Quantiles ratio = quantiles(ratios);
  const auto interval = median_interval(ratios);
  summary.comparisons.push_back(
      {question, base, &candidate, metric, ratio, interval, judge(ratio.median, interval)});
}

// The vendor's variant; or the first, if the variants name no bases of their own.
std::string usual_base(const std::vector<TwinRecord>& twins) {
  const auto vendor = std::ranges::find_if(twins, &TwinRecord::vendor);
  if (vendor != twins.end()) return vendor->variant;
  const bool plain =
      std::ranges::all_of(twins, [](auto& twin) { return twin.improves_on.empty(); });
  return plain && !twins.empty() ? twins[0].variant : "";
}

double per_nanosecond(std::int64_t amount, const TimingSummary& timing) {
  return amount > 0 ? static_cast<double>(amount) / timing.median(metric::device_single) / 1e3
                    : nan;
}

}  // namespace

double TimingSummary::median(std::string_view metric) const {
  const MetricSummary* found = find_named(metrics, metric);
  return found != nullptr ? found->value.median : nan;
}

CaseSummary summarize_case(const CaseRecord& record, const Settings& settings) {
  CaseSummary summary;
  summary.record = &record;
  summary.warnings = condition_warnings(record.conditions);
  for (const Samples& samples : record.samples) {
    if (record.passes(samples.name)) summary.twins.push_back(summarize(samples));
  }
  for (const Samples& samples : record.steps) {
    if (record.passes(samples.name)) summary.steps.push_back(summarize(samples));
  }
  for (const Samples& samples : record.baselines) summary.baselines.push_back(summarize(samples));

  const std::string versus = settings.versus.empty() ? usual_base(record.twins) : settings.versus;
  for (const TwinRecord& twin : record.twins) {
    if (twin.status != Status::pass) continue;
    compare(summary, Question::graph_replay, twin_name(twin.variant, Mode::stream), twin);
    compare(summary, Question::technique, twin_name(twin.improves_on, twin.mode), twin);
    compare(summary, Question::versus, twin_name(versus, twin.mode), twin);
  }
  return summary;
}

double gigabytes_per_second(const CaseSummary& summary, const TimingSummary& timing) {
  return per_nanosecond(summary.record->problem.spec.bytes, timing);
}

double gigaflops_per_second(const CaseSummary& summary, const TimingSummary& timing) {
  return per_nanosecond(summary.record->problem.spec.flops, timing);
}

double share_of_copy(const CaseSummary& summary, const TimingSummary& timing) {
  const TimingSummary* copy = find_named(summary.baselines, baseline::copy);
  if (copy == nullptr) return nan;
  return copy->median(metric::device_single) / timing.median(metric::device_single);
}

}  // namespace kernelproof
