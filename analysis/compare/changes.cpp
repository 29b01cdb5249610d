// A comparison's outcome in words and as JSON.
#include <algorithm>
#include <array>

#include "analysis/compare/compare.hpp"
#include "analysis/outcome/findings.hpp"
#include "analysis/summary/figures.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::array change_names = {"regression",  "failed", "missing", "inconclusive",
                                     "improvement", "added",  "same",    "removed"};

Json percentile_json(const PercentileChange& change) {
  return Json::Object{{"ratio", change.estimate.ratio},
                      {"interval", Json::Array{change.estimate.low, change.estimate.high}},
                      {"verdict", change.verdict ? Json(change_name(*change.verdict)) : Json()}};
}

}  // namespace

std::string change_name(Change change) { return change_names.at(static_cast<std::size_t>(change)); }

std::ptrdiff_t Changes::count(Change change) const {
  return std::ranges::count(results, change, &BenchmarkChange::verdict);
}

bool Changes::alarming() const { return findings_of(*this).outcome() == Severity::failure; }

std::string Changes::headline() const {
  if (!changed_files.empty()) return changed_warning(changed_files) + ".";
  if (!obstacle.empty() && !alarming()) return "Nothing was compared: " + obstacle + ".";
  std::vector<std::string> counts;
  const auto weakened =
      std::ranges::count_if(results, [](auto& result) { return !result.weakened.empty(); });
  if (weakened > 0) counts.push_back("a weaker proof of " + count_of(weakened, "benchmark"));
  for (std::size_t i = 0; i < change_names.size(); ++i) {
    const auto change = static_cast<Change>(i);
    const bool plural =
        count(change) > 1 && (change == Change::regression || change == Change::improvement);
    if (count(change) > 0)
      counts.push_back(
          fmt::format("{} {}{}", count(change), change_name(change), plural ? "s" : ""));
  }
  const auto accepted =
      std::ranges::count_if(results, [](auto& each) { return !each.accepted.empty(); });
  if (accepted > 0) counts.push_back(fmt::format("{} of them accepted", accepted));
  const bool undecided = count(Change::inconclusive) == std::ssize(results);
  return fmt::format("{}: {}.",
                     alarming()     ? "Worse than the base"
                     : accepted > 0 ? "The policy accepts what is worse"
                     : undecided    ? "No verdict"
                                    : "No regression was found",
                     list_text(counts));
}

std::string Changes::method() const {
  const char* samples =
      sample_kind == SampleKind::pair
          ? (in_turns ? "Each pair of processes took turns by round, and gives one ratio."
                      : "Each pair of processes gives one ratio.")
      : sample_kind == SampleKind::run     ? "Each run is one sample."
      : sample_kind == SampleKind::process ? "Each process is one sample."
      : use
          ? "Each launch of a kernel is one sample. Where both sides have as many, they are paired "
            "in their order."
          : "Each side is one process, and its rounds understate the spread between processes: for "
            "a small change, use `ab` or `run --processes 6`.";
  const bool has_own = std::ranges::any_of(results, [&](const BenchmarkChange& each) {
    return each.threshold_percent != threshold_percent;
  });
  return fmt::format(
      "A regression is a median{} of {} that is over {:g}%{} slower, with an interval above 1 at p "
      "< "
      "{:.2g}. {}",
      use ? "" : " or a p90", metric, threshold_percent,
      has_own ? " or the policy's threshold" : "", significance, samples);
}

std::string interval_text(const Estimate& estimate) {
  return std::isnan(estimate.low) ? "-"
                                  : fmt::format("{:.3f} to {:.3f}", estimate.low, estimate.high);
}

Json changes_json(const Changes& changes) {
  Json::Array results;
  for (const BenchmarkChange& result : changes.results) {
    const Estimate& estimate = result.median.estimate;
    results.emplace_back(Json::Object{
        {"name", result.name},
        {"metric", changes.metric},
        {"verdict", change_name(result.verdict)},
        {"reason", result.reason},
        {"ratio",
         to_json(Quantiles{result.p10.estimate.ratio, estimate.ratio, result.p90.estimate.ratio})},
        {"interval", Json::Array{estimate.low, estimate.high}},
        {"quantiles", Json::Object{{"p10", percentile_json(result.p10)},
                                   {"median", percentile_json(result.median)},
                                   {"p90", percentile_json(result.p90)}}},
        {"threshold_percent", result.threshold_percent},
        {"accepted", result.accepted},
        {"base", to_json(result.base)},
        {"new", to_json(result.now)},
        {"base_samples", result.base_samples},
        {"new_samples", result.new_samples},
        {"samples_needed", estimate.samples_needed},
        {"p_value", estimate.p_value},
        {"graph_changes", to_json(result.graph_changes)},
        {"weakened", to_json(result.weakened)},
        {"weak", to_json(result.weak)}});
  }
  Json document = Json::Object{{"threshold_percent", changes.threshold_percent},
                               {"significance", changes.significance},
                               {"sample_kind", to_json(changes.sample_kind)},
                               {"method", changes.method()},
                               {"in_turns", changes.in_turns},
                               {"base_commit", changes.base_commit},
                               {"new_commit", changes.new_commit},
                               {"device", changes.device},
                               {"notes", to_json(changes.notes)},
                               {"results", std::move(results)}};
  if (const auto& use = changes.use) {
    const auto side = [](const DeviceUse& each) {
      return Json::Object{{"busy_us", each.busy_us}, {"idle_us", each.idle_us}};
    };
    document["device_time"] = Json::Object{{"per_step", use->per_step},
                                           {"lost_work", use->lost_work},
                                           {"base", side(use->base)},
                                           {"new", side(use->now)},
                                           {"finding", use->sentence()}};
  }
  return document;
}

std::vector<TestRow> test_rows(const Changes& changes) {
  std::vector<TestRow> rows;
  for (const BenchmarkChange& result : changes.results) {
    rows.push_back(
        {result.name,
         fmt::format("{}{}; p10/median/p90 went from {} to {} microseconds",
                     change_name(result.verdict),
                     result.accepted.empty() ? "" : ", accepted: " + result.accepted,
                     spread_text(result.base), spread_text(result.now)),
         result.verdict == Change::inconclusive ? "inconclusive: " + result.reason : ""});
  }
  return rows;
}

}  // namespace kernelproof
