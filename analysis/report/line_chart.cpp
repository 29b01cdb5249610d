#include <algorithm>

#include "analysis/report/charts.hpp"
#include "analysis/summary/figures.hpp"

namespace kernelproof::html {
namespace {

constexpr std::size_t most_drawn_places = 200;
constexpr std::size_t most_dotted_places = 40;
constexpr std::size_t most_x_ticks = 5;  // Unless all are so short that they fit.
constexpr std::size_t most_tick_letters = 54;

// Where there are too many places to draw, each stands for its neighbours, and its band covers
// theirs.
Quantiles value_from(const Line& line, std::size_t first, std::size_t stride) {
  std::vector<double> medians;
  Quantiles point{INFINITY, 0, 0};
  for (std::size_t i = first; i < std::min(first + stride, line.values.size()); ++i) {
    const Quantiles& value = line.values[i];
    if (!(value.p10 > 0 && std::isfinite(value.p90))) continue;
    point = {std::min(point.p10, value.p10), 0, std::max(point.p90, value.p90)};
    medians.push_back(value.median);
  }
  point.median = quantiles(medians).median;
  return point;
}

// Over a wide range: 1, 2 and 5 times the powers of ten, or fewer.
std::vector<double> logarithmic_ticks(double low, double high) {
  if (high < 10 * low) return round_numbers(low, high);
  const auto stride = static_cast<int>(std::log10(high / low) / 6) + 1;
  std::vector<double> ticks;
  for (auto power = static_cast<int>(std::floor(std::log10(low))); std::pow(10, power) <= high;
       power += stride) {
    for (const double factor : {1, 2, 5}) {
      const double value = factor * std::pow(10, power);
      if (value >= low && value <= high && (factor == 1 || high < 100 * low))
        ticks.push_back(value);
    }
  }
  return ticks;
}

class LineChart {
 public:
  explicit LineChart(const Plot& plot)
      : plot_(plot), count_(plot.places.size()), stride_(count_ / (most_drawn_places + 1) + 1) {
    for (const Line& line : plot.lines) {
      for (std::size_t place = 0; place < count_; ++place) {
        const Quantiles value = value_from(line, place, 1);
        low_ = std::min(low_, value.p10 / 1.03);
        high_ = std::max(high_, value.p90 * 1.03);
      }
    }
  }

  Html markup() const {
    if (high_ == 0) return {};
    std::string shapes;
    Html y_ticks;
    for (const double value : logarithmic_ticks(low_, high_)) {
      shapes += fmt::format("<line x2='1000' y1='{0:.0f}' y2='{0:.0f}'/>", y(value));
      y_ticks += element(fmt::format("span style='top:{:.1f}%'", y(value) / 3),
                         fmt::format("{:g}", value));
    }
    for (const Plot::Mark& mark : plot_.marks) {
      shapes += fmt::format("<rect class='{}{}' x='{:.0f}' y='-9' width='{:.1f}' height='318'/>",
                            colour_class(mark.colour), mark.dashed ? " dashed" : "", x(mark.first),
                            x(mark.last) - x(mark.first) + 0.1);
    }
    Html legend;
    for (const Line& line : plot_.lines) {
      shapes += shapes_of(line);
      if (!line.label.empty()) legend += key(line.label, line.colour, line.dashed);
    }
    const Html picture =
        element("svg viewBox='0 0 1000 300' preserveAspectRatio=none role=img", Html::raw(shapes));
    return element("div class=plot", element("div class='title y'", plot_.y_title) +
                                         element("div class='ticks y'", y_ticks) +
                                         element("div class=area", picture + tips()) + x_ticks() +
                                         element("div class=title", plot_.x_title)) +
           legend;
  }

 private:
  double x(std::size_t place) const {
    return 1000 * (static_cast<double>(place) + 0.5) / static_cast<double>(count_);
  }
  double y(double value) const { return 300 * std::log(high_ / value) / std::log(high_ / low_); }

  std::string shapes_of(const Line& line) const {
    std::string medians;
    std::string upper;
    std::string lower;
    std::string dots;
    std::size_t drawn = 0;
    for (std::size_t place = 0; place < count_; place += stride_) {
      const Quantiles value = value_from(line, place, stride_);
      if (std::isnan(value.median)) continue;
      const auto point = [&](double of) { return fmt::format("{:.0f},{:.0f} ", x(place), y(of)); };
      medians += point(value.median);
      dots += "M" + point(value.median) + "h0";
      upper += point(value.p90);
      lower.insert(0, point(value.p10));
      ++drawn;
    }
    const std::string colour = colour_class(line.colour);
    std::string shapes = fmt::format("<polyline class='{}{}' points='{}'/>", colour,
                                     line.dashed ? " dashed" : "", medians);
    if (upper != medians)
      shapes += fmt::format("<polygon class={} points='{}{}'/>", colour, upper, lower);
    if (drawn == 1 ||
        (count_ <= most_dotted_places && (upper != medians || plot_.lines.size() == 1)))
      shapes += fmt::format("<path class={} d='{}'/>", colour, dots);
    return shapes;
  }

  Html tips() const {
    Html columns;
    for (std::size_t place = 0; place < count_; place += stride_) {
      std::vector<std::string> lines = {plot_.places[place]};
      if (stride_ > 1) lines.push_back("to " + plot_.places[std::min(place + stride_, count_) - 1]);
      for (const Line& line : plot_.lines) {
        const Quantiles value = value_from(line, place, stride_);
        if (std::isnan(value.median)) continue;
        lines.push_back(fmt::format(
            "{}{} {}", line.label.empty() ? "" : line.label + ": ",
            value.p10 < value.p90 ? spread_text(value) : figure(value.median), plot_.y_title));
      }
      columns += element("i " + attribute("aria-label", lines), {});
    }
    return element("div class=tips", columns);
  }

  Html x_ticks() const {
    std::size_t letters = 0;
    for (const auto& lines : plot_.ticks) letters += lines.first.size() + 2;
    const std::size_t shown =
        letters <= most_tick_letters ? count_ : std::min(count_, most_x_ticks);
    bool has_two_lines = false;
    Html ticks;
    for (std::size_t i = 0; i < shown; ++i) {
      const std::size_t place = shown > 1 ? (i * (count_ - 1) + (shown - 1) / 2) / (shown - 1) : 0;
      const auto& [first, second] = plot_.ticks[place];
      has_two_lines |= !second.empty();
      ticks += tick(x(place) / 1000, Html(first) + Html::raw(second.empty() ? "" : "\n") + second);
    }
    return element(has_two_lines ? "div class='ticks x two'" : "div class='ticks x'", ticks);
  }

  const Plot& plot_;
  std::size_t count_;
  std::size_t stride_;
  double low_ = INFINITY;
  double high_ = 0;
};

}  // namespace

Html line_chart(const Plot& plot) { return LineChart(plot).markup(); }

}  // namespace kernelproof::html
