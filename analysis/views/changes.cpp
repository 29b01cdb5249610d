// A comparison.
#include <algorithm>

#include "analysis/compare/compare.hpp"
#include "analysis/summary/figures.hpp"
#include "analysis/views/views.hpp"
#include "core/text/short_names.hpp"

namespace kernelproof {
namespace {

Cell change_cell(const BenchmarkChange& result) {
  const Change change = result.verdict;
  const bool names_tail = result.is_by_tail() && change != Change::inconclusive &&
                          std::abs(std::log(result.p90.estimate.ratio)) >
                              2 * std::abs(std::log(result.median.estimate.ratio));
  const std::string text = change_name(change) + (names_tail ? " of p90" : "");
  if (!result.accepted.empty() && change != Change::failed)
    return {text + ", accepted", Style::warning};
  return {text, change <= Change::missing        ? Style::bad
                : change == Change::inconclusive ? Style::warning
                : change == Change::improvement  ? Style::good
                                                 : Style::plain};
}

// A reason that many share is given once.
std::vector<std::string> remarks(std::span<const BenchmarkChange> results) {
  std::map<std::string, std::vector<std::string>> names_by_reason;
  for (const BenchmarkChange& result : results) {
    if (!result.accepted.empty())
      names_by_reason["accepted: " + result.accepted].push_back(result.name);
    if (!result.graph_changes.empty()) {
      names_by_reason[fmt::format("what changed: {}", fmt::join(result.graph_changes, "; "))]
          .push_back(result.name);
    }
    if (result.reason.empty()) continue;
    names_by_reason[change_name(result.verdict) + ": " + result.reason].push_back(result.name);
  }
  std::vector<std::string> lines;
  lines.reserve(names_by_reason.size());
  for (const auto& [reason, names] : names_by_reason) {
    lines.push_back(fmt::format("{}, {}", benchmarks_text(names), reason));
  }
  return lines;
}

Document comment_part(std::span<const BenchmarkChange> results) {
  constexpr std::size_t most_rows = 200;  // A comment holds 65,536 characters.
  const auto percent = [](double ratio) {
    return std::isfinite(ratio) ? fmt::format("{:+.1f}%", 100 * (ratio - 1)) : "-";
  };
  const auto interval = [&](const BenchmarkChange& result) {
    const Estimate& found = result.median.estimate;
    return std::isnan(found.low) ? "-" : percent(found.low) + " to " + percent(found.high);
  };
  Document text;
  text.table(
      table_of(results.first(std::min(results.size(), most_rows)),
               {{"benchmark", &BenchmarkChange::name, Align::left},
                {"verdict", change_cell, Align::left},
                {"change", [&](auto& result) { return percent(result.median.estimate.ratio); }},
                {"interval", interval},
                {"p90", [&](auto& result) { return percent(result.p90.estimate.ratio); }},
                {"base (µs)", [](auto& result) { return figure(result.base.median); }},
                {"new (µs)", [](auto& result) { return figure(result.now.median); }}}));
  if (results.size() > most_rows)
    text.paragraph(
        fmt::format("{} more are left out; --json has them all.", results.size() - most_rows));
  for (const std::string& remark : remarks(results)) text.remark(remark);
  return text;
}

Changes with_short_names(Changes changes) {
  if (!changes.use) return changes;
  std::vector<std::string> names;
  for (const BenchmarkChange& result : changes.results) names.push_back(result.name);
  names = short_names(names, 44);
  for (std::size_t i = 0; i < names.size(); ++i) changes.results[i].name = names[i];
  return changes;
}

}  // namespace

Document changes_view(const Changes& given) {
  const Changes changes = with_short_names(given);
  const auto ratio = [](const PercentileChange& change) {
    return std::isfinite(change.estimate.ratio) ? fmt::format("{:.3f}", change.estimate.ratio)
                                                : "-";
  };
  Document text;
  text.table(table_of(
      changes.results,
      {{changes.use ? "kernel (microseconds)" : "benchmark (microseconds)", &BenchmarkChange::name,
        Align::left},
       {"base p10/med/p90", [](auto& result) { return spread_text(result.base); }},
       {"new p10/med/p90", [](auto& result) { return spread_text(result.now); }},
       {"new/base", [&](auto& result) { return ratio(result.median); }},
       {"interval", [](auto& result) { return interval_text(result.median.estimate); }},
       {"of p90", [&](auto& result) { return ratio(result.p90); }, Align::right, !changes.use},
       {"verdict", change_cell, Align::left}}));
  for (const std::string& note : changes.notes) text.note(note);
  for (const std::string& remark : remarks(changes.results)) text.note(remark);
  return text.gap()
      .paragraph(changes.results.empty() ? "" : changes.method())
      .paragraph(changes.use ? changes.use->sentence() : "", Style::bold)
      .paragraph(changes.headline(), changes.alarming() ? Style::bad : Style::bold);
}

Document changes_comment(const Changes& given) {
  const Changes changes = with_short_names(given);
  std::vector<BenchmarkChange> results = changes.results;
  std::ranges::stable_sort(results, {}, [](const BenchmarkChange& result) {
    const double ratio = result.deciding().ratio;
    return std::pair{result.verdict, std::isnan(ratio) ? 0 : -std::abs(std::log(ratio))};
  });
  const auto others =
      std::stable_partition(results.begin(), results.end(), [](const BenchmarkChange& result) {
        return result.verdict != Change::same && result.verdict != Change::inconclusive;
      });
  const std::span<const BenchmarkChange> rest(others, results.end());
  const auto known = [](const std::string& text) { return text.empty() ? "unknown" : text; };
  Document text;
  text.paragraph(changes.headline(), Style::bold)
      .paragraph(fmt::format("Base commit: {}. New commit: {}. Device: {}.",
                             known(changes.base_commit), known(changes.new_commit),
                             known(changes.device)))
      .paragraph(changes.use ? changes.use->sentence() : "")
      .add(comment_part({results.begin(), others}));
  for (const std::string& note : changes.notes) text.remark(note);
  return text.fold(rest.empty()
                       ? "The method"
                       : count_of(std::ssize(rest), "other benchmark") + ", and the method",
                   comment_part(rest).paragraph(changes.method()));
}

}  // namespace kernelproof
