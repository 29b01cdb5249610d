#include "cli/text/overview_text.hpp"

#include "cli/text/terminal.hpp"

namespace kernelproof {
namespace {

std::string overview_lines(const Overview& overview,
                           const std::vector<std::vector<std::string>>& lines) {
  static const std::map<std::string, Style> styles = {{"pass", Style::good},
                                                      {"weak", Style::warning},
                                                      {"n/a", Style::warning},
                                                      {"FAIL", Style::bad},
                                                      {"ERROR", Style::bad}};
  std::string alignment;
  std::vector<std::size_t> widths;
  for (const Overview::Column& column : overview.columns()) {
    alignment += column.is_text ? 'l' : 'r';
    widths.push_back(std::max(column.width, column.title.size()));
  }
  Table rows;
  for (const std::vector<std::string>& line : lines) {
    std::vector<Cell>& row = rows.emplace_back();
    for (const std::string& text : line)
      row.push_back({text, styles.contains(text) ? styles.at(text) : Style::plain});
  }
  return table_text(rows, alignment, widths);
}

}  // namespace

std::string overview_head(const Overview& overview) {
  std::vector<std::string> titles;
  for (const Overview::Column& column : overview.columns()) titles.push_back(column.title);
  return titles.empty() ? "" : "\n" + overview_lines(overview, {titles});
}

std::string overview_rows(const Overview& overview, const CaseSummary& summary) {
  return overview_lines(overview, overview.rows(summary));
}

}  // namespace kernelproof
