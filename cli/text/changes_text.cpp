#include "cli/text/changes_text.hpp"

#include <algorithm>
#include <span>

#include "analysis/profiles/short_names.hpp"
#include "analysis/summary/figures.hpp"
#include "cli/text/terminal.hpp"

namespace kernelproof {
namespace {

Style style_of(Change change) {
  if (change <= Change::missing) return Style::bad;
  if (change == Change::inconclusive) return Style::warning;
  return change == Change::improvement ? Style::good : Style::plain;
}

std::string ratio_text(const BenchmarkChange& result) {
  return std::isfinite(result.estimate.ratio.median)
             ? fmt::format("{:.3f}", result.estimate.ratio.median)
             : "-";
}

// A reason that many share is given once.
std::vector<std::string> remarks(std::span<const BenchmarkChange> results) {
  std::map<std::string, std::vector<std::string>> names_by_reason;
  for (const BenchmarkChange& result : results) {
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

std::string markdown_text(const std::string& plain) {
  std::string text;
  const std::string shown = printable(plain);
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const char letter = shown[i];
    const auto is_word = [&](std::size_t at) {
      return at < shown.size() && std::isalnum(static_cast<unsigned char>(shown[at])) != 0;
    };
    const bool within_word = letter == '_' && is_word(i - 1) && is_word(i + 1);
    if (letter == '<' || letter == '>' || letter == '&') {
      text += letter == '<' ? "&lt;" : letter == '>' ? "&gt;" : "&amp;";
    } else if (letter == '@') {
      text += "@<!-- -->";  // Or a name could notify someone.
    } else {
      if (!within_word && std::string_view("\\`*_[]|~$").find(letter) != std::string_view::npos)
        text += '\\';
      text += letter;
    }
  }
  return text;
}

std::string markdown_table(std::span<const BenchmarkChange> results) {
  constexpr std::size_t most_rows = 200;  // A comment holds 65,536 characters.
  const auto percent = [](double ratio) { return fmt::format("{:+.1f}%", 100 * (ratio - 1)); };
  std::string text =
      "| benchmark | verdict | change | interval | base (µs) | new (µs) "
      "|\n|---|---|--:|--:|--:|--:|\n";
  for (const BenchmarkChange& result : results.first(std::min(results.size(), most_rows))) {
    const Estimate& estimate = result.estimate;
    text += fmt::format(
        "| {0} | {2}{1}{2} | {3} | {4} | {5} | {6} |\n", markdown_text(result.name),
        change_name(result.verdict), style_of(result.verdict) == Style::bad ? "**" : "",
        std::isfinite(estimate.ratio.median) ? percent(estimate.ratio.median) : "-",
        std::isnan(estimate.low) ? "-" : percent(estimate.low) + " to " + percent(estimate.high),
        figure(result.base.median), figure(result.now.median));
  }
  if (results.size() > most_rows)
    text +=
        fmt::format("\n{} more are left out; `--json` has them all.\n", results.size() - most_rows);
  return text + "\n";
}

std::string markdown_list(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += "- " + markdown_text(line) + "\n";
  return lines.empty() ? "" : text + "\n";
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

std::string changes_text(const Changes& given) {
  const Changes changes = with_short_names(given);
  Table rows = {{{changes.use ? "kernel (microseconds)" : "benchmark (microseconds)"},
                 {"base p10/med/p90"},
                 {"new p10/med/p90"},
                 {"new/base"},
                 {"interval"},
                 {"verdict"}}};
  for (const BenchmarkChange& result : changes.results) {
    rows.push_back({{result.name},
                    {spread_text(result.base)},
                    {spread_text(result.now)},
                    {ratio_text(result)},
                    {interval_text(result.estimate)},
                    {change_name(result.verdict), style_of(result.verdict)}});
  }
  std::string text = table_text(rows, "lrrrrl");
  for (const std::string& note : changes.notes) text += note_text(note);
  for (const std::string& remark : remarks(changes.results)) text += note_text(remark);
  return text + "\n" + wrapped(changes.method(), 0, 0) +
         (changes.use ? styled(wrapped(changes.use->sentence(), 0, 0), Style::bold) : "") +
         styled(wrapped(changes.headline(), 0, 0), changes.alarming() ? Style::bad : Style::bold);
}

// The verdict and what has changed come first, and the rest is folded away.
std::string changes_markdown(const Changes& given) {
  const Changes changes = with_short_names(given);
  std::vector<BenchmarkChange> results = changes.results;
  std::ranges::stable_sort(results, {}, [](const BenchmarkChange& result) {
    return std::pair{result.verdict, std::isnan(result.estimate.ratio.median)
                                         ? 0
                                         : -std::abs(std::log(result.estimate.ratio.median))};
  });
  const auto rest = std::ranges::stable_partition(results, [](const BenchmarkChange& result) {
    return result.verdict != Change::same && result.verdict != Change::inconclusive;
  });
  const std::span changed(results.begin(), rest.begin());
  const auto known = [](const std::string& text) {
    return text.empty() ? "unknown" : markdown_text(text);
  };
  std::string text =
      fmt::format("**{}**\n\nBase commit: {}. New commit: {}. Device: {}.\n\n", changes.headline(),
                  known(changes.base_commit), known(changes.new_commit), known(changes.device));
  if (changes.use) text += changes.use->sentence() + "\n\n";
  if (!changed.empty()) text += markdown_table(changed) + markdown_list(remarks(changed));
  text += markdown_list(changes.notes);
  text += fmt::format("<details><summary>{}</summary>\n\n",
                      rest.empty()
                          ? "The method"
                          : count_of(std::ssize(rest), "other benchmark") + ", and the method");
  if (!rest.empty()) text += markdown_table(rest) + markdown_list(remarks(rest));
  return text + changes.method() + "\n\n</details>\n";
}

}  // namespace kernelproof
