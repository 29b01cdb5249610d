#include <memory>

#include "analysis/compare/history.hpp"
#include "analysis/summary/figures.hpp"
#include "cli/judging.hpp"

namespace kernelproof {
namespace {

struct HistoryOptions {
  std::vector<std::string> runs;
  std::string only;
  Judging judging;
};

Cell remark_cell(const HistoryPoint& point) {
  if (point.shift != 0) {
    return {"<- shift: " + shift_text(point), point.shift > 1 ? Style::bad
                                              : point.doubted ? Style::warning
                                                              : Style::good};
  }
  if (!point.weakened.empty()) return {"<- weaker proof", Style::warning};
  return point.proof && !point.proof->weak.empty() ? Cell{"weak proof", Style::warning} : Cell{};
}

Document benchmark_view(const History& history, const BenchmarkHistory& benchmark) {
  const auto of_run = [&](std::string Timings::*text) {
    return [&history, text](const HistoryPoint& point) { return history.runs[point.run].*text; };
  };
  const auto time = [](const HistoryPoint& point) {
    return point.status == Status::pass ? Cell(spread_text(point.time_us))
                                        : Cell("FAIL", Style::bad);
  };
  return Document()
      .heading({benchmark.name,
                benchmark.distinction.empty() ? "" : "(" + benchmark.distinction + ")",
                history.runs[benchmark.points[0].run].simulated ? "(simulated: true)" : ""})
      .table(table_of(
          benchmark.points,
          {{"run", of_run(&Timings::path), Align::left},
           {"started", of_run(&Timings::started), Align::left},
           {"commit", of_run(&Timings::commit), Align::left},
           {"p10/med/p90", time},
           {"labels", [&](auto& point) { return labels_text(history.runs[point.run].labels); },
            Align::left},
           {"", remark_cell, Align::left}}))
      .gap();
}

Document history_view(const History& history) {
  Document text;
  Document shifts;
  for (const BenchmarkHistory& benchmark : history.benchmarks) {
    text.add(benchmark_view(history, benchmark));
    for (const HistoryPoint& point : benchmark.points) {
      if (point.shift == 0) continue;
      const Timings& run = history.runs[point.run];
      shifts.remark(fmt::format("{}: {} from {}{} on", benchmark.name, shift_text(point), run.path,
                                run.commit.empty() ? "" : " (" + run.commit + ")"));
    }
  }
  for (const std::string& note : history_notes(history)) text.note(note);
  if (!history.changed_files.empty())
    text.paragraph(changed_warning(history.changed_files) + ".", Style::bad);
  if (history.benchmarks.empty()) return text;
  text.paragraph(fmt::format("Times are {}, in microseconds.", history.runs[0].metric));
  if (!shifts.blocks.empty()) return text.paragraph("Lasting shifts:").add(shifts);
  return text.paragraph(
      history.runs.size() < 2 * lasting_runs
          ? fmt::format("It takes {} runs to tell whether a change lasts.", 2 * lasting_runs)
          : "No change has lasted.");
}

Severity history(const Program& program, const HistoryOptions& options) {
  const History found = read_history(options.runs, options.judging.metric,
                                     options.judging.options.threshold_percent, options.only);
  return deliver(program, findings_of(found), history_view(found), history_json(found));
}

}  // namespace

Command history_command() {
  const auto options = std::make_shared<HistoryOptions>();
  const std::vector<Option> own = {
      required({"RUN", "PATH", "Runs, review bundles, flat folders or other tools' result files",
                &options->runs}),
      {"--only", "TEXT", "Show only the benchmarks with this in their name", &options->only}};
  return {"history",
          "Show each benchmark over many runs, and where it shifted for good",
          {"history nightly/*", "history nightly/* --only fused_graph --metric host_single_us"},
          own + metric_options(options->judging),
          [options](const Program& program) { return history(program, *options); }};
}

}  // namespace kernelproof
