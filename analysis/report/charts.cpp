#include "analysis/report/charts.hpp"

#include <algorithm>

#include "analysis/summary/figures.hpp"

namespace kernelproof::html {
namespace {

constexpr std::size_t max_line_points = 200;

std::string colour_class(int colour) { return fmt::format("c{}", colour % 12); }

// Where there are too many to draw, each stands for its neighbours, and its band covers theirs.
std::vector<std::pair<double, Quantiles>> thinned(const std::vector<Quantiles>& values) {
  std::vector<std::pair<double, Quantiles>> points;
  const std::size_t stride = values.size() / max_line_points + 1;
  for (std::size_t first = 0; first < values.size(); first += stride) {
    std::vector<double> medians;
    Quantiles point{INFINITY, 0, 0};
    for (std::size_t i = first; i < std::min(first + stride, values.size()); ++i) {
      if (!(values[i].p10 > 0 && std::isfinite(values[i].p90))) continue;
      point = {std::min(point.p10, values[i].p10), 0, std::max(point.p90, values[i].p90)};
      medians.push_back(values[i].median);
    }
    point.median = quantiles(medians).median;
    if (!medians.empty()) points.emplace_back(static_cast<double>(first), point);
  }
  if (points.size() == 1) points.push_back(points[0]);  // A line of no length draws a dot.
  return points;
}

}  // namespace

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

Html range_chart(const std::vector<Bar>& bars, double reference) {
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
    rows +=
        element("span", bar.label) +
        element(fmt::format("div class='track {}'", colour_class(bar.colour)), Html::raw(marks)) +
        element("span class=r", bar.text);
  }
  return bars.empty() ? Html() : element("div class=bars", rows);
}

int series_colour(std::size_t index) {
  const auto place = static_cast<int>(index % series_colours);
  return place < failure_colour ? place : place + 2;
}

Html line_chart(const std::vector<Line>& lines, const std::vector<std::string>& ticks,
                const std::vector<std::size_t>& marks) {
  double low = INFINITY;
  double high = 0;
  double steps = 1;
  for (const Line& line : lines) {
    steps = std::max(steps, static_cast<double>(line.values.size()) - 1);
    for (const auto& [place, value] : thinned(line.values)) {
      low = std::min(low, value.p10 / 1.03);
      high = std::max(high, value.p90 * 1.03);
    }
  }
  if (high == 0) return {};
  const auto x = [&](double place) { return 5 + 990 * place / steps; };
  const auto point = [&](double place, double value) {
    return fmt::format("{:.0f},{:.0f} ", x(place),
                       300 * std::log(high / value) / std::log(high / low));
  };
  std::string shapes;
  Html legend;
  for (const Line& line : lines) {
    std::string medians;
    std::string upper;
    std::string lower;
    std::string dots;
    for (const auto& [place, value] : thinned(line.values)) {
      medians += point(place, value.median);
      dots += "M" + point(place, value.median) + "h0";
      upper += point(place, value.p90);
      lower.insert(0, point(place, value.p10));
    }
    const std::string colour = colour_class(line.colour);
    if (upper != medians)
      shapes += fmt::format("<polygon class={} points='{}{}'/>", colour, upper, lower);
    shapes += fmt::format("<polyline class='{}{}' points='{}'/>", colour,
                          line.dashed ? " dashed" : "", medians);
    if (ticks.size() == line.values.size())
      shapes += fmt::format("<path class={} d='{}'/>", colour, dots);
    if (!line.label.empty()) legend += key(line.label, line.colour, line.dashed);
  }
  for (const std::size_t mark : marks) {
    shapes += fmt::format("<line x1='{0:.0f}' x2='{0:.0f}' y1='0' y2='300'/>",
                          x(static_cast<double>(mark)));
  }
  Html labels;
  for (const std::string& tick : ticks) labels += element("span", tick);
  return element("div class=plot",
                 element("div class='axis y'",
                         element("span", figure(high)) + element("span", figure(low))) +
                     element("svg viewBox='0 0 1000 300' preserveAspectRatio=none role=img",
                             Html::raw(shapes)) +
                     element("span", {}) + element("div class=axis", labels)) +
         legend;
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
