// Many runs.
#include "analysis/history/history.hpp"

#include "analysis/summary/figures.hpp"
#include "analysis/views/views.hpp"
#include "core/text/fields.hpp"

namespace kernelproof {
namespace {

Cell point_time(const HistoryPoint& point) {
  return point.status == Status::pass ? Cell(spread_text(point.reading.time_us))
                                      : Cell("FAIL", Style::bad);
}

Cell point_remark(const BenchmarkHistory& benchmark, const HistoryPoint& point) {
  for (const HistoryShift& shift : benchmark.shifts) {
    if (&benchmark.points[shift.begins] != &point) continue;
    return {fmt::format("<- {}{}: {:+.0f}%", shift.ends > shift.begins ? "creep" : "shift",
                        shift.is_of_tail ? " of p90" : "", 100 * (shift.ratio - 1)),
            shift.ratio > 1 ? Style::bad
            : shift.doubted ? Style::warning
                            : Style::good};
  }
  if (!point.weakened.empty()) return {"<- weaker proof", Style::warning};
  return point.proof && !point.proof->weak.empty() ? Cell{"weak proof", Style::warning} : Cell{};
}

Document points_view(const History& history, const BenchmarkHistory& benchmark) {
  const auto of_run = [&](std::string Timings::*text) {
    return [&history, text](const HistoryPoint& point) { return history.runs[point.run].*text; };
  };
  const std::string& partner = benchmark.points.back().partner;
  return Document()
      .gap()
      .heading({benchmark.title(),
                history.runs[benchmark.points[0].run].simulated ? "(simulated: true)" : ""})
      .table(table_of(
          benchmark.points,
          {{"run", of_run(&Timings::path), Align::left},
           {"started", of_run(&Timings::started), Align::left},
           {"commit", of_run(&Timings::commit), Align::left},
           {"p10/med/p90", point_time},
           {"÷ " + partner.substr(partner.find('/') + 1),
            [&](auto& point) {
              return point.partner == partner ? figure(point.paired_ratio) : "-";
            },
            Align::right, !partner.empty()},
           {"labels", [&](auto& point) { return labels_text(history.runs[point.run].labels); },
            Align::left},
           {"", [&](auto& point) { return point_remark(benchmark, point); }, Align::left}}));
}

// The entry of a policy for the first slowdown.
Document acceptance_hint(const History& history, std::span<const BenchmarkHistory* const> all) {
  const auto first = std::ranges::find(all, HistoryState::slower, &BenchmarkHistory::state);
  if (first == all.end()) return {};
  const std::string& commit = history.runs[(*first)->points[main_shift(**first)->ends].run].commit;
  if (commit.empty()) return {};
  return Document()
      .paragraph("If a slowdown is meant, accept it in the file of --policy:")
      .verbatim(fmt::format("[[accept]]\nmatch = {}\ncommit = {}\nwhy = \"...\"",
                            Json((*first)->name).brief(), Json(commit).brief()),
                2);
}

}  // namespace

Cell state_cell(const BenchmarkHistory& benchmark) {
  using enum HistoryState;
  const HistoryState state = benchmark.state;
  const HistoryShift* shift = main_shift(benchmark);
  return {to_json(state).text(), state <= slower                      ? Style::bad
                                 : state <= gone || state == accepted ? Style::warning
                                 : state == faster && !shift->doubted ? Style::good
                                                                      : Style::plain};
}

Table states_table(const History& history, std::span<const BenchmarkHistory* const> benchmarks,
                   std::size_t longest_text) {
  const auto name = [&](const BenchmarkHistory* benchmark) {
    Cell cell(benchmark->title());
    cell.anchor = fmt::format("benchmark-{}", benchmark - history.benchmarks.data());
    return cell;
  };
  const auto what = [&](const BenchmarkHistory* benchmark) {
    const std::string text = state_text(history, *benchmark);
    const bool is_cut = benchmark->state == HistoryState::failing && text.size() > longest_text;
    return is_cut ? text.substr(0, text.rfind(' ', longest_text)) + " ..." : text;
  };
  return table_of(
      benchmarks,
      {{"benchmark", name, Align::left},
       {"p10/med/p90",
        [](auto* each) { return each->is_current ? point_time(each->points.back()) : "-"; }},
       {"state", [](auto* each) { return state_cell(*each); }, Align::left},
       {"", what, Align::left}});
}

Document history_view(const History& history, bool with_points) {
  constexpr std::size_t most_rows = 14;
  constexpr std::size_t most_notes = 3;
  Document text;
  if (!history.changed_files.empty())
    text.paragraph(changed_warning(history.changed_files) + ".", Style::bad);
  if (history.benchmarks.empty()) return text;
  const std::vector<const BenchmarkHistory*> all = by_urgency(history);
  const std::size_t rows = with_points ? all.size() : std::min(all.size(), most_rows);
  text.paragraph(history_headline(history),
                 all[0]->state <= HistoryState::slower ? Style::bad : Style::bold)
      .table(states_table(history, std::span(all).first(rows), 70));
  if (rows < all.size()) text.remark(fmt::format("... and {} more", all.size() - rows));
  const std::vector<std::string> notes = history_notes(history);
  const std::size_t shown =
      std::min(notes.size(), with_points ? SIZE_MAX : history.warnings.size() + most_notes);
  for (const std::string& note : std::span(notes).first(shown)) text.note(note);
  if (shown < notes.size())
    text.remark(fmt::format("... and {}", count_of(std::ssize(notes) - shown, "more note")));
  for (const BenchmarkHistory* benchmark : all) {
    if (with_points) text.add(points_view(history, *benchmark));
  }
  const Timings& newest = history.runs.back();
  return text.gap()
      .paragraph(fmt::format(
          "Times are {}, in microseconds{}. The newest run is {}.{}", newest.metric,
          newest.simulated ? " (simulated: true)" : "", run_label(history, history.runs.size() - 1),
          with_points ? "" : " --only NAME lists a benchmark's runs, and `report` plots them all."))
      .add(acceptance_hint(history, all));
}

}  // namespace kernelproof
