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

Table figures_table(const std::vector<TensorFigures>& lines) {
  using Line = const TensorFigures&;
  constexpr Align right = Align::right;
  const auto any = [&](auto has) { return std::ranges::any_of(lines, has); };
  const bool has_control = any([](Line line) { return !std::isnan(line.over_control); });
  const auto fixed = [](double value, int digits) {
    return std::isnan(value) ? "-" : fmt::format("{:.{}f}", value, digits);
  };
  return table_of(
      lines,
      {{"tensor", &TensorFigures::name, Align::left},
       {"", [](Line line) { return verdict_cell(line.passed); }, Align::left},
       {"elements", [](Line line) { return std::to_string(line.elements); }},
       {"masks", [](Line line) { return std::to_string(line.masks); }, right,
        any([](Line line) { return line.masks > 0; })},
       {"% exact", [](Line line) { return percent(line.exact_pct); }, right, !has_control},
       {"<=1 ULP", [](Line line) { return percent(line.within_1ulp_pct); }, right, !has_control},
       {"<=4 ULP", [](Line line) { return percent(line.within_4ulp_pct); }, right, !has_control},
       {"max ULP", [](Line line) { return brief_cell(line.max_ulp); }, right, !has_control},
       {"max error", [](Line line) { return brief_cell(line.max_abs); }},
       {"rel L2", [](Line line) { return brief_cell(line.relative_l2); }},
       {"cosine", [&](Line line) { return fixed(line.cosine, 6); }},
       {"PSNR dB", [&](Line line) { return fixed(line.psnr_db, 1); }},
       {"% finite", [](Line line) { return percent(line.finite_pct); }, right,
        any([](Line line) { return line.finite_pct < 100; })},
       {"vs control", [&](Line line) { return fixed(line.over_control, 2); }, right, has_control}});
}

Document failures_view(const std::vector<TensorFigures>& lines) {
  Document text;
  for (const TensorFigures& line : lines) {
    if (!line.passed) text.remark(line.name + ": " + line.message, Style::bad);
    if (line.zero_reference) {
      text.note("the reference of " + line.name +
                " is all zeros; a capture may have missed the launch that writes it");
    }
  }
  const std::size_t remarks = text.blocks.size();
  if (remarks <= max_remarks) return text;
  text.blocks.resize(max_remarks);
  return text.remark(fmt::format("and {} more, which --json gives", remarks - max_remarks));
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
