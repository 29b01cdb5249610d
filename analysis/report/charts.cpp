#include "analysis/report/charts.hpp"

#include <algorithm>

#include "analysis/summary/figures.hpp"

namespace kernelproof::html {

std::string colour_class(int colour) { return fmt::format("c{}", colour % 12); }

std::vector<double> round_numbers(double low, double high) {
  constexpr double most_steps = 6;
  std::vector<double> numbers;
  if (!(high > low && std::isfinite(high))) return numbers;
  double step = std::pow(10, std::floor(std::log10((high - low) / most_steps)));
  for (const double factor : {2.0, 2.5, 2.0}) step *= (high - low) / step > most_steps ? factor : 1;
  for (auto i = static_cast<int>(std::ceil(low / step)); i * step <= high; ++i)
    numbers.push_back(i * step);
  return numbers;
}

Html tick(double share, const Html& label) {
  return element(fmt::format("span {}style='left:{:.1f}%'",
                             share < 0.04   ? "class=first "
                             : share > 0.94 ? "class=last "
                                            : "",
                             100 * share),
                 label);
}

Html linear_axis(double end, const std::string& unit) {
  Html ticks;
  for (const double value : round_numbers(0, end))
    ticks += tick(value / end, fmt::format("{:g}", value));
  return element("div", element("div class='ticks x'", ticks) + element("div class=title", unit));
}

Html key(const std::string& label, int colour, bool dashed) {
  return element(
      "span class=key",
      element(fmt::format("i class='{}{}'", colour_class(colour), dashed ? " dashed" : ""), {}) +
          label);
}

Html figure_with(const std::string& caption, const Html& content) {
  return content.markup().empty()
             ? content
             : element("figure", element("figcaption", caption) + content) + Html::raw("\n");
}

Html range_chart(const std::vector<Bar>& bars, const std::string& unit, double reference) {
  double end = reference;
  for (const Bar& bar : bars) {
    // One disturbed round must not squeeze all the medians together.
    if (std::isfinite(bar.value.p90))
      end = std::max(end, std::min(bar.value.p90, 2 * bar.value.median));
  }
  const auto percent = [&](double value) {
    return end > 0 && value < 1.05 * end ? 100 * value / (1.05 * end) : value == 0 ? 0 : 100;
  };
  Html rows;
  for (const Bar& bar : bars) {
    const Quantiles at{percent(bar.value.p10), percent(bar.value.median), percent(bar.value.p90)};
    std::string marks =
        fmt::format("<i style='left:{:.1f}%;width:{:.1f}%'></i><b style='left:{:.1f}%'></b>",
                    at.p10, at.p90 - at.p10, at.median);
    if (reference > 0) marks += fmt::format("<u style='left:{:.1f}%'></u>", percent(reference));
    rows += element("span", bar.label) +
            element(fmt::format("div class='track {}' {}", colour_class(bar.colour),
                                attribute("title", {bar.label + ": " + bar.text})),
                    Html::raw(marks)) +
            element("span class=r", bar.text);
  }
  return bars.empty() ? Html()
                      : element("div class=bars",
                                rows + element("span", {}) + linear_axis(1.05 * end, unit));
}

int series_colour(std::size_t index) {
  const auto place = static_cast<int>(index % series_colours);
  return place < failure_colour ? place : place + 2;
}

Html stage_legend(int stages) {
  Html legend;
  for (int stage = 0; stage < std::min(stages, 3); ++stage) {
    legend +=
        key(fmt::format("stage {}{}", stage, stages > 3 ? fmt::format(", {}, ...", stage + 3) : ""),
            stage, false);
  }
  return legend;
}

}  // namespace kernelproof::html
