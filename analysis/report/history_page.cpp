// The report's section on many runs.
#include "analysis/history/history.hpp"
#include "analysis/report/charts.hpp"
#include "analysis/summary/figures.hpp"
#include "analysis/views/views.hpp"

namespace kernelproof::html {
namespace {

// The day or, if all runs have the same, the time of day.
Plot runs_axis(const History& history) {
  const auto day = [](const Timings& run) { return run.started.substr(0, 10); };
  const bool are_dated =
      std::ranges::all_of(history.runs, [](auto& run) { return run.started.size() >= 19; });
  const bool is_one_day = day(history.runs.front()) == day(history.runs.back());
  Plot plot{.x_title = !are_dated   ? "run"
                       : is_one_day ? "started on " + day(history.runs[0])
                                    : "started"};
  for (std::size_t i = 0; const Timings& run : history.runs) {
    const std::string when = !are_dated   ? std::to_string(i + 1)
                             : is_one_day ? run.started.substr(11, 8)
                                          : day(run);
    plot.ticks.push_back({when, run.commit.substr(0, 7)});
    plot.places.push_back(fmt::format("{} {}", run.started.substr(0, 16), run_label(history, i++)));
    if (are_dated) plot.places.back()[10] = ' ';
  }
  return plot;
}

Html benchmark_charts(const History& history, const BenchmarkHistory& benchmark, const Plot& axis) {
  const std::vector<Quantiles> none(history.runs.size(), {NAN, NAN, NAN});
  Plot times = axis;
  times.y_title = "µs";
  times.lines = {{"", none}};
  const std::string& partner = benchmark.points.back().partner;
  Plot ratios = axis;
  ratios.y_title = "÷ " + partner.substr(partner.find('/') + 1);
  ratios.lines = {{"", none, 3}};
  for (const HistoryPoint& point : benchmark.points) {
    const Quantiles& us = point.reading.time_us;
    times.lines[0].values[point.run] =
        std::isnan(us.p10) ? Quantiles{us.median, us.median, us.median} : us;
    if (const double ratio = point.paired_ratio; point.partner == partner)
      ratios.lines[0].values[point.run] = {ratio, ratio, ratio};
    if (point.status != Status::fail) continue;
    times.marks.push_back({point.run, point.run, failure_colour, true});
    times.places[point.run] += ": failed";
  }
  Document words;
  for (const HistoryShift& shift : benchmark.shifts) {
    times.marks.push_back({benchmark.points[shift.begins].run, benchmark.points[shift.ends].run,
                           shift.ratio > 1 ? failure_colour : 2});
    words.paragraph(shift_text(history, benchmark, shift));
  }
  if (main_shift(benchmark) == nullptr) words.paragraph(state_text(history, benchmark));
  ratios.marks = times.marks;
  const bool shows_ratio =
      std::ranges::any_of(benchmark.shifts, [](auto& shift) { return !shift.relative_to.empty(); });
  return element(fmt::format("figure id=benchmark-{}", &benchmark - history.benchmarks.data()),
                 element("figcaption",
                         element("b", benchmark.title()) + " " + as_html(state_cell(benchmark))) +
                     line_chart(times) + (shows_ratio ? line_chart(ratios) : Html()) +
                     as_html(words)) +
         Html::raw("\n");
}

}  // namespace

Html history_section(const History& history) {
  const std::vector<const BenchmarkHistory*> all = by_urgency(history);
  std::vector<const BenchmarkHistory*> moved = all;
  std::erase_if(moved, [](auto* benchmark) { return benchmark->state == HistoryState::steady; });
  const Plot axis = runs_axis(history);
  Html charts;
  for (const BenchmarkHistory* benchmark : all)
    charts += benchmark_charts(history, *benchmark, axis);
  Document notes;
  for (const std::string& note : history_notes(history)) notes.note(note);
  const Table runs = table_of(
      history.runs,
      {{"run", [&](auto& run) { return std::to_string(&run - history.runs.data() + 1); }},
       {"folder", [](auto& run) { return run.path + (run.simulated ? " (simulated: true)" : ""); },
        Align::left},
       {"started", &Timings::started, Align::left},
       {"commit", &Timings::commit, Align::left},
       {"labels", [](auto& run) { return labels_text(run.labels); }, Align::left}});
  const std::string legend = fmt::format(
      "Each chart has the median of {} as a line and its p10 to p90 as a band. A red rule or "
      "stretch "
      "marks a slowdown, a green one less time, and a dotted one a failure. Point at a run for its "
      "figures.",
      history.runs[0].metric);
  return filtered("Filter by name or state",
                  as_html(Document()
                              .table(states_table(history, moved, SIZE_MAX))
                              .paragraph(legend, Style::soft)) +
                      element("div class=grid", charts)) +
         as_html(notes.fold("The runs", Document().table(runs)));
}

}  // namespace kernelproof::html
