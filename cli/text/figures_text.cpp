#include "cli/text/figures_text.hpp"

#include <algorithm>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t max_remarks = 10;

// Rounded down, so that 100 means all.
Cell percent(double value) {
  return {std::isnan(value) ? "-" : fmt::format("{:.2f}", std::floor(100 * value) / 100)};
}

}  // namespace

Cell verdict_cell(bool passed) {
  return passed ? Cell{"pass", Style::good} : Cell{"FAIL", Style::bad};
}

Cell brief_cell(double value) { return {std::isnan(value) ? "-" : fmt::format("{:.3g}", value)}; }

std::string figures_table(const std::vector<TensorFigures>& lines) {
  Table rows = {{{"tensor"},
                 {},
                 {"elements"},
                 {"% exact"},
                 {"<=1 ULP"},
                 {"<=4 ULP"},
                 {"max ULP"},
                 {"max error"},
                 {"PSNR dB"},
                 {"% finite"}}};
  for (const TensorFigures& line : lines) {
    rows.push_back({{line.name},
                    verdict_cell(line.passed),
                    {std::to_string(line.elements)},
                    percent(line.exact_pct),
                    percent(line.within_1ulp_pct),
                    percent(line.within_4ulp_pct),
                    brief_cell(line.max_ulp),
                    brief_cell(line.max_abs),
                    {std::isnan(line.psnr_db) ? "-" : fmt::format("{:.1f}", line.psnr_db)},
                    percent(line.finite_pct)});
  }
  return table_text(rows, "llrrrrrrrr");
}

std::string failures_text(const std::vector<TensorFigures>& lines) {
  std::vector<std::string> remarks;
  for (const TensorFigures& line : lines) {
    if (!line.passed)
      remarks.push_back(styled(wrapped(line.name + ": " + line.message, 2, 4), Style::bad));
    if (line.zero_reference) {
      remarks.push_back(
          note_text("the reference of " + line.name +
                    " is all zeros; a capture may have missed the launch that writes it"));
    }
  }
  if (remarks.size() > max_remarks) {
    remarks[max_remarks] =
        fmt::format("  and {} more, which --json gives\n", remarks.size() - max_remarks);
    remarks.resize(max_remarks + 1);
  }
  return fmt::format("{}", fmt::join(remarks, ""));
}

Json figures_json(const TensorFigures& figures) {
  return Json::Object{
      {"name", figures.name},
      {"verdict", figures.passed ? "pass" : "fail"},
      {"message", figures.message},
      {"elements", figures.elements},
      {"differing", figures.differing},
      {"first_differing", figures.first_differing < 0 ? Json() : Json(figures.first_differing)},
      {"max_abs", figures.max_abs},
      {"exact_pct", figures.exact_pct},
      {"within_1ulp_pct", figures.within_1ulp_pct},
      {"within_4ulp_pct", figures.within_4ulp_pct},
      {"max_ulp", figures.max_ulp},
      {"psnr_db", figures.psnr_db},
      {"finite_pct", figures.finite_pct},
      {"zero_reference", figures.zero_reference}};
}

const TensorFigures* first_failed(const std::vector<TensorFigures>& lines) {
  const auto found = std::ranges::find(lines, false, &TensorFigures::passed);
  return found != lines.end() ? &*found : nullptr;
}

}  // namespace kernelproof
