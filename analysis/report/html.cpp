#include "analysis/report/html.hpp"

#include <algorithm>

#include "analysis/summary/figures.hpp"

namespace kernelproof::html {
namespace {

constexpr std::size_t max_line_points = 200;

constexpr const char* style = R"css(
:root{color-scheme:light dark;--ink:#1c2330;--soft:#5b6675;--rule:#dde2e9;--paper:#fff;--well:#f4f6f9;--good:#14793c;--bad:#c0272d;--warn:#946200}
@media(prefers-color-scheme:dark){:root{--ink:#e4e8ee;--soft:#9aa5b4;--rule:#333c49;--paper:#14181f;--well:#1d232d;--good:#5cc887;--bad:#ff8085;--warn:#e5b454}}
*{box-sizing:border-box}
body{font:15px/1.45 system-ui,sans-serif;color:var(--ink);background:var(--paper);max-width:1180px;margin:auto;padding:16px 20px 48px;overflow-wrap:anywhere}
h1{font-size:24px;line-height:1.25;margin:4px 0 8px}
h2{font-size:19px;margin:36px 0 6px;padding-top:14px;border-top:1px solid var(--rule)}
p{margin:6px 0}a{color:inherit}summary{cursor:pointer;margin:10px 0}
.soft,figcaption,th,.axis{color:var(--soft)}.good{color:var(--good)}.bad{color:var(--bad)}.warn{color:var(--warn)}
.grid{display:grid;grid-template-columns:repeat(auto-fill,minmax(min(100%,480px),1fr));gap:8px 36px}
.grid.small{grid-template-columns:repeat(auto-fill,minmax(min(100%,320px),1fr))}
figure{margin:10px 0;min-width:0;font-size:13px}figcaption{margin-bottom:5px}
.scroll{overflow-x:auto}table{border-collapse:collapse;font-size:14px;margin:8px 0}
td,th{text-align:left;vertical-align:top;padding:3px 16px 3px 0;border-bottom:1px solid var(--rule)}
th{font-weight:500}.r{text-align:right}.r,th,td a,td b{white-space:nowrap}td{min-width:6em}.r,.bars{font-variant-numeric:tabular-nums}
.bars{display:grid;grid-template-columns:fit-content(38%) minmax(48px,1fr) auto;gap:3px 10px;align-items:center}
.track{position:relative;height:14px;background:var(--well)}.track *{position:absolute;top:0;bottom:0}
.track i{background:currentColor;opacity:.35}.track b{width:3px;margin-left:-1px;background:currentColor}
.track u{top:-2px;bottom:-2px;border-left:1px solid var(--ink)}
.plot{display:grid;grid-template-columns:auto minmax(0,1fr);gap:0 6px}
.axis{display:flex;justify-content:space-between;font-size:12px;gap:8px}.axis.y{flex-direction:column;text-align:right}
svg{width:100%;height:110px;background:var(--well);fill:none}svg *{vector-effect:non-scaling-stroke}
polyline{stroke:currentColor;stroke-width:1.6;stroke-linecap:round}path{stroke:currentColor;stroke-width:6;stroke-linecap:round}path.area{stroke:none;fill:currentColor}polygon{fill:currentColor;opacity:.2}line{stroke:var(--bad)}
img{display:block;width:100%;image-rendering:pixelated;background:var(--well)}
.key{display:inline-block;margin-right:12px}.key i{display:inline-block;width:16px;margin:0 4px 3px 0;border-top:3px solid}
.dashed{stroke-dasharray:3 4}.key .dashed{border-top-style:dotted}
.c0{color:#2f7ed8}.c1{color:#e07b14}.c2{color:#1f9e74}.c3{color:#b55fc0}.c4{color:#c9484f}.c5{color:#8a8f98}
.c6{color:#17becf}.c7{color:#c9b400}.c8{color:#f27fb2}.c9{color:#96613c}.c10{color:#6a4fe0}.c11{color:#86c232}
)css";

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

Html::Html(const std::string& text) {
  for (const char letter : printable(text)) {
    const std::size_t special = std::string_view("&<>\"'").find(letter);
    constexpr std::array names = {"&amp;", "&lt;", "&gt;", "&quot;", "&#39;"};
    special == std::string_view::npos ? markup_ += letter : markup_ += names.at(special);
  }
}

Html Html::raw(std::string markup) {
  Html html;
  html.markup_ = std::move(markup);
  return html;
}

Html& Html::operator+=(const Html& more) {
  markup_ += more.markup_;
  return *this;
}

Html element(const std::string& opening, const Html& content) {
  return Html::raw(
      fmt::format("<{}>{}</{}>", opening, content.markup(), opening.substr(0, opening.find(' '))));
}

Html table(const std::vector<std::vector<Html>>& rows, const std::string& alignment) {
  Html body;
  for (const std::vector<Html>& row : rows) {
    Html cells;
    for (std::size_t i = 0; i < row.size(); ++i) {
      cells += element(fmt::format("{}{}", &row == rows.data() ? "th" : "td",
                                   alignment[i] == 'r' ? " class=r" : ""),
                       row[i]);
    }
    body += element("tr", cells) + Html::raw("\n");
  }
  return element("div class=scroll", element("table", body));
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

std::string page(const Html& body) {
  return fmt::format(
      "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
      "<meta name=viewport content='width=device-width,initial-scale=1'>\n"
      "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
      "'unsafe-inline'; img-src data:\">\n"
      "<title>kernelproof report</title><style>{}</style></head>\n<body>{}</body></html>\n",
      style, body.markup());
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
