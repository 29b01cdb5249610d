#include "cli/text/figures_text.hpp"

#include <algorithm>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t max_remarks = 5;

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
  using Line = const TensorFigures&;
  const auto any = [&](auto has) { return std::ranges::any_of(lines, has); };
  const bool has_control = any([](Line line) { return !std::isnan(line.over_control); });
  Table rows = {{{"tensor"}, {}}};
  for (Line line : lines) rows.push_back({{line.name}, verdict_cell(line.passed)});
  const auto column = [&](const char* title, bool shown, auto cell_of) {
    if (!shown) return;
    rows[0].push_back({title});
    for (std::size_t i = 0; i < lines.size(); ++i) rows[i + 1].push_back(cell_of(lines[i]));
  };
  const auto fixed = [](double value, int digits) {
    return Cell{std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, digits)};
  };
  column("elements", true, [](Line line) { return Cell{std::to_string(line.elements)}; });
  column("masks", any([](Line line) { return line.masks > 0; }),
         [](Line line) { return Cell{std::to_string(line.masks)}; });
  column("% exact", !has_control, [](Line line) { return percent(line.exact_pct); });
  column("<=1 ULP", !has_control, [](Line line) { return percent(line.within_1ulp_pct); });
  column("<=4 ULP", !has_control, [](Line line) { return percent(line.within_4ulp_pct); });
  column("max ULP", !has_control, [](Line line) { return brief_cell(line.max_ulp); });
  column("max error", true, [](Line line) { return brief_cell(line.max_abs); });
  column("rel L2", true, [](Line line) { return brief_cell(line.relative_l2); });
  column("cosine", true, [&](Line line) { return fixed(line.cosine, 6); });
  column("PSNR dB", true, [&](Line line) { return fixed(line.psnr_db, 1); });
  column("% finite", any([](Line line) { return line.finite_pct < 100; }),
         [](Line line) { return percent(line.finite_pct); });
  column("vs control", has_control, [&](Line line) { return fixed(line.over_control, 2); });
  return table_text(rows, "ll" + std::string(rows[0].size() - 2, 'r'));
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
      {"relative_l2", figures.relative_l2},
      {"cosine", figures.cosine},
      {"masks", figures.masks},
      {"over_control", figures.over_control},
      {"zero_reference", figures.zero_reference}};
}

const TensorFigures* first_failed(const std::vector<TensorFigures>& lines) {
  const auto found = std::ranges::find(lines, false, &TensorFigures::passed);
  return found != lines.end() ? &*found : nullptr;
}

}  // namespace kernelproof
