#include "analysis/report/charts.hpp"

#include <algorithm>

#include "analysis/summary/figures.hpp"
#include "trace/tasks/schedule.hpp"

namespace kernelproof::html {
namespace {

// The twins of a variant share one.
int colour_of(const CaseRecord& record, const std::string& twin) {
  const TwinRecord* found = find_named(record.twins, twin);
  return found != nullptr
             ? series_colour((found - record.twins.data()) / (!record.has_gates() ? 1 : 2))
             : baseline_colour;
}

Html times(const CaseSummary& summary) {
  Html charts;
  for (const Metric& metric : metrics) {
    if (metric.caption == nullptr) continue;
    std::vector<Bar> bars;
    for (const auto* timings : {&summary.twins, &summary.baselines}) {
      for (const TimingSummary& timing : *timings) {
        const Quantiles value = timing.spread(metric.name);
        if (std::isnan(value.median)) continue;
        bars.push_back(
            {timing.name, value, spread_text(value), colour_of(*summary.record, timing.name)});
      }
    }
    charts += figure_with(
        fmt::format("{} ({}), {}: p10/median/p90", metric.caption, metric.name, metric.unit),
        range_chart(bars, metric.unit));
  }
  return charts;
}

Html ratios(const CaseSummary& summary) {
  std::vector<Bar> bars;
  for (const Comparison& pair : summary.comparisons) {
    if (pair.question != Question::graph_replay) continue;
    bars.push_back({pair.candidate->variant, pair.ratio, spread_text(pair.ratio),
                    colour_of(*summary.record, pair.candidate->name)});
  }
  return figure_with(
      "Stream ÷ graph, paired within each round; right of the line, the graph is faster",
      range_chart(bars, "stream ÷ graph", 1));
}

Html rounds(const CaseSummary& summary) {
  const CaseRecord& record = *summary.record;
  const char* shown = !record.has_gates() ? metric::real_time : metric::host_single;
  std::vector<Line> lines;
  for (const Samples& samples : record.samples) {
    const Series* series = record.series_of(samples.name, shown);
    if (series == nullptr || !record.takes_rounds(samples.name)) continue;
    Line& line = lines.emplace_back(
        Line{samples.name,
             {},
             colour_of(record, samples.name),
             record.has_gates() && find_named(record.twins, samples.name)->mode == Mode::stream});
    for (const double value : series->values) line.values.push_back({value, value, value});
  }
  if (lines.empty()) return {};
  Plot plot{.x_title = "round", .y_title = "µs", .lines = lines};
  for (std::size_t round = 0; round < lines[0].values.size(); ++round) {
    plot.places.push_back(fmt::format("round {}", round));
    plot.ticks.emplace_back(std::to_string(round), "");
  }
  for (std::size_t i = 1; std::cmp_less(i, record.processes); ++i) {
    const std::size_t first = i * plot.places.size() / record.processes;
    plot.marks.push_back({first, first, baseline_colour, true});
  }
  return figure_with(fmt::format("Samples by round ({}){}", shown,
                                 plot.marks.empty() ? "" : "; a new process begins at each rule"),
                     line_chart(plot));
}

Html margins(const CaseRecord& record) {
  std::vector<Bar> bars;
  for (const TwinRecord& twin : record.twins) {
    const GateRecord* worst = nullptr;
    const auto badness = [](const GateRecord& gate) {
      return std::pair{!gate.finding.passed, gate.finding.tolerance_used};
    };
    for (int fixture = 0; fixture < fixture_count; ++fixture) {
      for (const GateRecord& gate : record.gates_of(twin.name, fixture)) {
        if (worst == nullptr || badness(gate) > badness(*worst)) worst = &gate;
      }
    }
    if (worst == nullptr) continue;
    const bool passed = worst->finding.passed;
    const double used = passed ? worst->finding.tolerance_used : 1.05;
    const std::string text = !passed     ? worst->name + " failed"
                             : used == 0 ? "exact"
                                         : fmt::format("{} {:.1f}%", worst->name, 100 * used);
    bars.push_back(
        {twin.name, {0, used, used}, text, passed ? colour_of(record, twin.name) : failure_colour});
  }
  return figure_with("Gate margins: the largest share of a tolerance used; the line is the limit",
                     range_chart(bars, "share of the tolerance", 1));
}

Html tolerances(const CaseRecord& record) {
  const Table table = table_of(
      record.proof.tolerances,
      {{"output", &AppliedTolerance::name, Align::left},
       {"absolute", [](auto& each) { return fmt::format("{:.3g}", each.allowed.absolute); }},
       {"relative", [](auto& each) { return fmt::format("{:.3g}", each.allowed.relative); }}});
  return as_html(Document().fold("Tolerances", Document().table(table)));
}

Html steps(const CaseSummary& summary) {
  Html charts;
  for (const TimingSummary& twin : summary.steps) {
    std::vector<Bar> bars;
    for (const MetricSummary& step : twin.metrics) {
      bars.push_back(
          {step.name, step.value, spread_text(step.value), colour_of(*summary.record, twin.name)});
    }
    charts += figure_with(fmt::format("Steps of {}, device µs: p10/median/p90", twin.name),
                          range_chart(bars, "µs"));
  }
  return charts;
}

Html timelines(const CaseTraces& traces) {
  if (traces.traces.empty()) return {};
  std::vector<Schedule> schedules;
  double longest_us = 0;
  for (const TaskTrace& trace : traces.traces) {
    longest_us =
        std::max(longest_us, schedules.emplace_back(analyze_schedule(traces.graph, trace)).span_us);
  }
  Html figures;
  for (std::size_t i = 0; const TaskTrace& trace : traces.traces) {
    const Schedule& schedule = schedules[i++];
    figures += figure_with(
        fmt::format("{}, fixture {}: {} µs, limited by the {}", trace.twin, trace.fixture,
                    figure(schedule.span_us), limit_name(schedule.limit())),
        timeline(trace, 1e3 * longest_us));
  }
  int stages = 1;
  for (const Task& task : traces.graph.tasks)
    stages = std::max(stages, std::min(task.stage, 99) + 1);
  return figure_with(fmt::format("SM timelines of {} tasks: a row per SM, from 0 to {} µs. Tracing "
                                 "itself slows short tasks.",
                                 traces.graph.tasks.size(), figure(longest_us)),
                     stage_legend(stages)) +
         element("div class=grid", figures);
}

}  // namespace

Html case_charts(const CaseSummary& summary, const CaseTraces& traces) {
  const CaseRecord& record = *summary.record;
  return element("div class=grid",
                 times(summary) +
                     element("div", ratios(summary) + margins(record) + tolerances(record)) +
                     rounds(summary) + steps(summary)) +
         graph_charts(record, traces.captures) + timelines(traces);
}

}  // namespace kernelproof::html
