#include "cli/text/changes_text.hpp"

#include <algorithm>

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
  return std::isfinite(result.ratio.median) ? fmt::format("{:.3f}", result.ratio.median) : "-";
}

// A reason that many share is given once.
std::vector<std::string> remarks(const Changes& changes) {
  std::map<std::string, std::vector<std::string>> names_by_reason;
  for (const BenchmarkChange& result : changes.results) {
    if (result.reason.empty()) continue;
    names_by_reason[change_name(result.verdict) + ": " + result.reason].push_back(result.name);
  }
  std::vector<std::string> lines = changes.notes;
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
    } else {
      if (!within_word && std::string_view("\\`*_[]|~$").find(letter) != std::string_view::npos)
        text += '\\';
      text += letter;
    }
  }
  return text;
}

}  // namespace

std::string changes_text(const Changes& changes) {
  Table rows = {{{"benchmark (microseconds)"},
                 {"base p10/med/p90"},
                 {"new p10/med/p90"},
                 {"new/base"},
                 {"verdict"}}};
  for (const BenchmarkChange& result : changes.results) {
    rows.push_back({{result.name},
                    {spread_text(result.base)},
                    {spread_text(result.now)},
                    {ratio_text(result)},
                    {change_name(result.verdict), style_of(result.verdict)}});
  }
  std::string text = table_text(rows, "lrrrl");
  for (const std::string& remark : remarks(changes)) text += note_text(remark);
  return text + "\n" + wrapped(changes.method(), 0, 0) +
         styled(wrapped(changes.headline(), 0, 0), changes.alarming() ? Style::bad : Style::bold);
}

// What needs a look comes first.
std::string changes_markdown(const Changes& changes) {
  std::vector<BenchmarkChange> results = changes.results;
  std::ranges::stable_sort(results, {}, &BenchmarkChange::verdict);
  std::string text = fmt::format(
      "**{}**\n\n| benchmark | base p10/median/p90 (µs) | new p10/median/p90 (µs) | new ÷ base | "
      "verdict |\n"
      "|---|--:|--:|--:|---|\n",
      changes.headline());
  for (const BenchmarkChange& result : results) {
    text += fmt::format("| {0} | {1} | {2} | {3} | {5}{4}{5} |\n", markdown_text(result.name),
                        spread_text(result.base), spread_text(result.now), ratio_text(result),
                        change_name(result.verdict),
                        style_of(result.verdict) == Style::bad ? "**" : "");
  }
  text += "\n";
  for (const std::string& remark : remarks(changes)) text += "- " + markdown_text(remark) + "\n";
  return text + (text.ends_with("\n\n") ? "" : "\n") + changes.method() + "\n";
}

}  // namespace kernelproof
