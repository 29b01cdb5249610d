#include <memory>

#include "analysis/compare/history.hpp"
#include "analysis/summary/figures.hpp"
#include "cli/judging.hpp"
#include "cli/text/terminal.hpp"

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

std::string benchmark_text(const History& history, const BenchmarkHistory& benchmark) {
  Table rows = {{{"run"}, {"started"}, {"commit"}, {"p10/med/p90"}, {"labels"}, {}}};
  for (const HistoryPoint& point : benchmark.points) {
    const Timings& run = history.runs[point.run];
    rows.push_back(
        {{run.path},
         {run.started},
         {run.commit},
         point.status == Status::pass ? Cell{spread_text(point.time_us)} : Cell{"FAIL", Style::bad},
         {labels_text(run.labels)},
         remark_cell(point)});
  }
  std::string title = styled(printable(benchmark.name), Style::bold);
  if (!benchmark.distinction.empty())
    title += fmt::format("  ({})", printable(benchmark.distinction));
  if (history.runs[benchmark.points[0].run].simulated) title += "  (simulated: true)";
  return title + "\n" + table_text(rows, "lllrll") + "\n";
}

std::string history_text(const History& history) {
  std::string text;
  std::string shifts;
  for (const BenchmarkHistory& benchmark : history.benchmarks) {
    text += benchmark_text(history, benchmark);
    for (const HistoryPoint& point : benchmark.points) {
      if (point.shift == 0) continue;
      const Timings& run = history.runs[point.run];
      shifts += wrapped(fmt::format("{}: {} from {}{} on", benchmark.name, shift_text(point),
                                    run.path, run.commit.empty() ? "" : " (" + run.commit + ")"),
                        2, 4);
    }
  }
  for (const std::string& note : history_notes(history)) text += note_text(note);
  text += fmt::format("Times are {}, in microseconds.\n", printable(history.runs[0].metric));
  if (!shifts.empty()) return text + "Lasting shifts:\n" + shifts;
  return text +
         (history.runs.size() < 2 * lasting_runs
              ? fmt::format("It takes {} runs to tell whether a change lasts.\n", 2 * lasting_runs)
              : "No change has lasted.\n");
}

int history(const Program& program, const HistoryOptions& options) {
  History found =
      read_history(options.runs, options.judging.metric, options.judging.options.threshold_percent);
  std::erase_if(found.benchmarks, [&](const BenchmarkHistory& each) {
    return each.name.find(options.only) == std::string::npos;
  });
  if (found.benchmarks.empty()) {
    throw InputError("these runs have timed no benchmark" +
                     (options.only.empty() ? "" : " with " + options.only + " in its name"));
  }
  print(program.json ? history_json(found).dump() : history_text(found));
  return exit_code::ok;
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
