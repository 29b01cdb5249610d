// A comparison's outcome in words and as JSON.
#include <algorithm>
#include <array>

#include "analysis/compare/compare.hpp"
#include "analysis/outcome/findings.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::array change_names = {"regression",  "failed", "missing", "inconclusive",
                                     "improvement", "added",  "same",    "removed"};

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
  const bool undecided = count(Change::inconclusive) == std::ssize(results);
  return fmt::format("{}: {}.",
                     alarming()  ? "Worse than the base"
                     : undecided ? "No verdict"
                                 : "No regression was found",
                     list_text(counts));
}

std::string Changes::method() const {
  const char* of_one_pair =
      use ? "Each launch of a kernel is one sample. Where both sides have as many, they are paired "
            "in their order."
          : "Each side is one process, and its rounds understate the spread between processes, so "
            "only a large change can be told from the machine's own: for a small one, use `ab`.";
  return fmt::format(
      "A regression is a median of {} that is over {:g}% slower, with an interval above 1 at p < "
      "{:.2g}. {}",
      metric, threshold_percent, significance,
      sample_kind == SampleKind::pair
          ? (in_turns ? "Each pair of processes took turns by round, and gives one ratio."
                      : "Each pair of runs gives one ratio.")
      : sample_kind == SampleKind::run ? "Each run's median is one sample."
                                       : of_one_pair);
}

std::string interval_text(const Estimate& estimate) {
  return std::isnan(estimate.low) ? "-"
                                  : fmt::format("{:.3f} to {:.3f}", estimate.low, estimate.high);
}

Json changes_json(const Changes& changes) {
  Json::Array results;
  for (const BenchmarkChange& result : changes.results) {
    results.emplace_back(
        Json::Object{{"name", result.name},
                     {"metric", changes.metric},
                     {"verdict", change_name(result.verdict)},
                     {"reason", result.reason},
                     {"ratio", to_json(result.estimate.ratio)},
                     {"interval", Json::Array{result.estimate.low, result.estimate.high}},
                     {"base", to_json(result.base)},
                     {"new", to_json(result.now)},
                     {"base_samples", result.base_samples},
                     {"new_samples", result.new_samples},
                     {"samples_needed", result.estimate.samples_needed},
                     {"p_value", result.estimate.p_value},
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

}  // namespace kernelproof
