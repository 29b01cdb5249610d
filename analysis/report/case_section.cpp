#include "analysis/report/case_section.hpp"

#include <algorithm>

#include "analysis/summary/case_table.hpp"
#include "analysis/summary/figures.hpp"
#include "analysis/summary/proof.hpp"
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

Html figures_table(const CaseTable& figures, const char* first_title) {
  std::vector<std::vector<Html>> rows = {{first_title}};
  rows[0].insert(rows[0].end(), figures.titles.begin(), figures.titles.end());
  for (const CaseRow& row : figures.rows) {
    if (row.cells.empty()) continue;
    rows.push_back({row.name});
    rows.back().insert(rows.back().end(), row.cells.begin(), row.cells.end());
  }
  if (rows.size() == 1) return {};
  return table(rows, "l" + std::string(figures.titles.size(), 'r')) +
         (figures.footnote.empty() ? Html() : element("p class=soft", figures.footnote));
}

Html times(const CaseSummary& summary, const char* metric, const char* meaning) {
  std::vector<Bar> bars;
  for (const auto* timings : {&summary.twins, &summary.baselines}) {
    for (const TimingSummary& timing : *timings) {
      const MetricSummary* found = find_named(timing.metrics, metric);
      if (found == nullptr) continue;
      bars.push_back({timing.name, found->value, spread_text(found->value),
                      colour_of(*summary.record, timing.name)});
    }
  }
  return figure_with(fmt::format("{} ({}), µs: p10/median/p90", meaning, metric),
                     range_chart(bars));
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
      range_chart(bars, 1));
}

Html rounds(const CaseSummary& summary) {
  const CaseRecord& record = *summary.record;
  const char* shown = !record.has_gates() ? metric::real_time : metric::host_single;
  std::vector<Line> lines;
  for (const Samples& samples : record.samples) {
    const Series* series = find_named(samples.series, shown);
    if (series == nullptr || !record.passes(samples.name)) continue;
    Line& line = lines.emplace_back(
        Line{samples.name,
             {},
             colour_of(record, samples.name),
             record.has_gates() && find_named(record.twins, samples.name)->mode == Mode::stream});
    for (const double value : series->values) line.values.push_back({value, value, value});
  }
  if (lines.empty()) return {};
  return figure_with(
      fmt::format("Samples by round ({}), µs, logarithmic", shown),
      line_chart(lines, {"round 0", std::to_string(std::ssize(lines[0].values) - 1)}));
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
                     range_chart(bars, 1));
}

Html tolerances(const CaseRecord& record) {
  std::vector<std::vector<Html>> rows = {{"output", "absolute", "relative"}};
  for (const AppliedTolerance& each : record.proof.tolerances) {
    rows.push_back({each.name, fmt::format("{:.3g}", each.allowed.absolute),
                    fmt::format("{:.3g}", each.allowed.relative)});
  }
  return rows.size() > 1 ? element("details", element("summary", "Tolerances") + table(rows, "lrr"))
                         : Html();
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
                          range_chart(bars));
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

Html status_word(const CaseRecord& record) {
  const Status status = record.status;
  if (status == Status::pass && !record.has_gates()) return element("b class=warn", "unchecked");
  if (record.is_unavailable()) return element("b class=warn", "n/a");
  return element(status == Status::pass ? "b class=good" : "b class=bad", status_name(status));
}

Html case_section(const CaseSummary& summary, const CaseTraces& traces) {
  const CaseRecord& record = *summary.record;
  Html section = figures_table(case_table(summary), !record.has_gates() ? "benchmark" : "variant") +
                 figures_table(ways_table(summary), "on the device");
  if (record.status == Status::error) section += element("p class=bad", record.reason);
  for (const TwinRecord& twin : record.twins) {
    if (twin.status == Status::fail)
      section += element("p class=bad", twin.name + " failed: " + twin.reason);
    if (twin.status == Status::unavailable)
      section += element("p class=soft", twin.name + " is unavailable: " + twin.reason);
  }
  if (const std::string weak = weak_sentence(record); !weak.empty())
    section += element("p class=warn", weak);
  if (record.fits_in_cache)
    section += element("p class=soft", "The case fits in the last-level cache.");
  for (const std::string& note : case_notes(summary))
    section += element("p class=warn", "Note: " + note + ".");
  return section +
         element("div class=grid",
                 times(summary, metric::host_single, "One call, to completion") +
                     times(summary, metric::device_single, "The device's own time") +
                     times(summary, metric::real_time, "One iteration") +
                     times(summary, metric::kernel_busy, "Kernels alone") +
                     element("div", ratios(summary) + margins(record) + tolerances(record)) +
                     rounds(summary) + steps(summary)) +
         timelines(traces);
}

}  // namespace kernelproof::html
