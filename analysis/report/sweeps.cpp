#include "analysis/report/charts.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/summary/standings.hpp"
#include "core/axes.hpp"
#include "core/text/text.hpp"

namespace kernelproof::html {
namespace {

constexpr const char* size_axis = "case size";  // No axis of a user's has a space in its name.
constexpr std::size_t max_facets = 24;

using Place = std::map<std::string, Parameter>;

struct SweepPoint {
  std::string variant;  // Empty for the copy.
  Place of_case;
  Place of_variant;
  Quantiles time_us;
  double bytes = 0;

  const Parameter* value(const std::string& axis) const {
    for (const Place* place : {&of_case, &of_variant}) {
      if (place->contains(axis)) return &place->at(axis);
    }
    return nullptr;
  }
};

// A workload's timed twins. Its lists are in the order in which the run has them.
struct Sweep {
  void add(const CaseSummary& summary) {
    const Case& spec = summary.record->problem.spec;
    const std::string sized = name_without_axes(spec);
    Place place;
    if (sized.size() > name.size()) note(place, size_axis, sized.substr(name.size() + 1));
    for (const std::string& axis : spec.axes) {
      if (spec.parameters.contains(axis)) note(place, axis, spec.parameters.at(axis));
    }
    const auto add_point = [&](const TimingSummary* timing, const std::string& variant,
                               const Place& own) {
      const MetricSummary* time =
          timing != nullptr ? find_named(timing->metrics, metric::device_single) : nullptr;
      if (time == nullptr) return;
      SweepPoint& point = points.emplace_back(SweepPoint{
          variant,
          place,
          {},
          time->value,
          summary.withholds_rates(timing->name) ? NAN : static_cast<double>(spec.bytes)});
      for (const auto& [axis, value] : own) note(point.of_variant, axis, value);
      if (!variant.empty() && std::ranges::count(variants, variant) == 0)
        variants.push_back(variant);
    };
    const Mode mode = compared_mode(summary);
    for (const TwinRecord& twin : summary.record->twins) {
      if (twin.mode == mode)
        add_point(find_named(summary.twins, twin.name), twin.family(), twin.axes);
    }
    add_point(find_named(summary.baselines, baseline::copy), "", {});
  }

  void note(Place& place, const std::string& axis, const Parameter& value) {
    place[axis] = value;
    std::vector<Parameter>& values = find_or_add(axes, axis).values;
    if (std::ranges::count(values, value) == 0) values.push_back(value);
    if (!std::holds_alternative<std::string>(value)) std::ranges::sort(values);
  }

  std::string name;
  std::vector<Axis> axes;
  std::vector<std::string> variants;
  std::vector<SweepPoint> points;
};

// The fastest of the variant's points at each value. What lacks the axis is level along it.
std::pair<Line, Line> time_and_rate(const Axis& axis, const std::vector<const SweepPoint*>& points,
                                    const std::string& variant, Line time) {
  time.values.assign(axis.values.size(), {NAN, NAN, NAN});
  Line rate = time;
  for (const SweepPoint* point : points) {
    const Parameter* value = point->value(axis.name);
    for (std::size_t i = 0; i < axis.values.size() && point->variant == variant; ++i) {
      const Quantiles& us = point->time_us;
      if ((value != nullptr && *value != axis.values[i]) || us.median >= time.values[i].median)
        continue;
      const double kilobytes = point->bytes / 1e3;
      time.values[i] = us;
      rate.values[i] = {kilobytes / us.p90, kilobytes / us.median, kilobytes / us.p10};
    }
  }
  return {time, rate};
}

Html facet_charts(const Sweep& sweep, const Axis& axis, const std::string& title,
                  const std::vector<const SweepPoint*>& points) {
  std::vector<Line> times;
  std::vector<Line> rates;
  const auto add = [&](const std::string& variant, const Line& look) {
    std::tie(times.emplace_back(), rates.emplace_back()) =
        time_and_rate(axis, points, variant, look);
  };
  for (std::size_t i = 0; i < sweep.variants.size(); ++i)
    add(sweep.variants[i], {sweep.variants[i], {}, series_colour(i), i >= series_colours});
  add("", {"copy of the same bytes", {}, baseline_colour, true});
  const auto chart = [&](const std::string& unit, const std::vector<Line>& lines) {
    Plot plot{.x_title = axis.name, .y_title = unit, .lines = lines};
    for (const Parameter& value : axis.values) {
      plot.places.push_back(fmt::format("{} = {}", axis.name, parameter_text(value)));
      plot.ticks.emplace_back(parameter_text(value), "");
    }
    return line_chart(plot);
  };
  return figure_with(fmt::format("Device µs by {}{}", axis.name, title), chart("µs", times)) +
         figure_with(fmt::format("GB/s by {}{}", axis.name, title), chart("GB/s", rates));
}

// A pair of charts for each combination of the case's other axes.
Html axis_charts(const Sweep& sweep, const Axis& axis) {
  std::map<Place, std::vector<const SweepPoint*>> facets;
  for (const SweepPoint& point : sweep.points) {
    Place others = point.of_case;
    others.erase(axis.name);
    facets[others].push_back(&point);
  }
  Html charts;
  std::size_t count = 0;
  for (const auto& [others, points] : facets) {
    if (++count > max_facets) break;
    std::string title;
    for (const auto& [name, value] : others)
      title += fmt::format(", {}={}", name, parameter_text(value));
    charts += facet_charts(sweep, axis, title, points);
  }
  Html all = element("div class=grid", charts);
  if (facets.size() <= max_facets) return all;
  return all +
         element(
             "p class=soft",
             fmt::format(
                 "These are {} of {} combinations of the other axes. The CSV export has them all.",
                 max_facets, facets.size()));
}

}  // namespace

Html sweep_sections(const StoredRun& run) {
  std::vector<Sweep> sweeps;
  for (const CaseRecord& record : run.cases) {
    find_or_add(sweeps, record.problem.name).add(summarize_case(record, run.record.settings));
  }
  Html sections;
  for (const Sweep& sweep : sweeps) {
    Html plots;
    for (const Axis& axis : sweep.axes) {
      if (axis.values.size() < 2 || sweep.variants.empty()) continue;
      plots += element(plots.markup().empty() ? "details open" : "details",
                       element("summary", "Against " + axis.name) + axis_charts(sweep, axis));
    }
    if (plots.markup().empty()) continue;
    sections += element("h2", sweep.name + " across its cases") +
                element("p class=soft",
                        "Each variant is shown at its best configuration, as its median and a band "
                        "from p10 to p90, on a logarithmic scale. The copy is the ceiling of a "
                        "kernel that only moves its bytes.") +
                plots;
  }
  return sections;
}

}  // namespace kernelproof::html
