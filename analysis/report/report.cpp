#include "analysis/report/report.hpp"

#include <algorithm>
#include <set>

#include "analysis/compare/history.hpp"
#include "analysis/report/case_section.hpp"
#include "analysis/report/sweeps.hpp"
#include "analysis/summary/case_table.hpp"
#include "analysis/summary/figures.hpp"
#include "analysis/summary/proof.hpp"
#include "store/flat/flat_run.hpp"
#include "store/run/case_file.hpp"

namespace kernelproof {
namespace {

using html::element;
using html::Html;
using Rows = std::vector<std::vector<Html>>;

// The overview's rows and the sections, as cases are added.
struct Cases {
  void add(const StoredRun& run, const Path& folder, const std::string& origin) {
    for (const std::string& file : run.changed_files)
      changed.push_back(origin.empty() ? file : (folder / file).string());
    for (const CaseRecord& record : run.cases) {
      if (!names.insert(record.name()).second) continue;
      const CaseSummary summary = summarize_case(record, run.record.settings);
      const Html status = run.flat ? Html("no gate results") : html::status_word(record);
      const std::string id = fmt::format("case-{}", names.size());
      Html findings = record.reason.empty() ? Html() : element("div", record.reason + ".");
      for (const std::string& sentence : verdict_sentences(summary))
        findings += element("div", sentence);
      if (const std::string sentence = weak_sentence(record); !sentence.empty()) {
        findings += element("div class=warn", sentence);
        weak += !record.has_gates() ? 0 : 1;
      }
      run.flat ? proof.add_ungated() : proof.add(summary);
      overview.push_back({element("a href='#" + id + "'", record.name()), status, findings});
      sections += element("h2 id=" + id, Html(record.name() + " ") + status);
      if (!origin.empty())
        sections += element("p class=soft",
                            fmt::format("From {}, on {}.", origin, device_text(record.device)));
      if (is_other_device(record.device, run.record.device))
        sections += element("p class=warn", "This case ran on " + device_text(record.device) + ".");
      sections += html::case_section(
          summary,
          run.flat ? CaseTraces{} : read_case_traces(RunFolder(folder).case_path(record.name())));
      if (record.status != Status::pass) failed.push_back(record.name());
      simulated |= record.device.simulated;
      ungated |= run.flat;
      (!record.has_gates() ? functions : timed) += summary.twins.size();
      gated += !record.has_gates() || record.is_unavailable() ? 0 : 1;
      for (const Comparison& pair : summary.comparisons) {
        if (pair.question != Question::graph_replay || pair.verdict == Verdict::too_few_rounds)
          continue;
        ++pairs;
        graph_wins += pair.verdict == Verdict::faster ? 1 : 0;
      }
    }
  }

  // Another tool's file has times and nothing else.
  void add(const Timings& file) {
    Rows rows = {{"benchmark", file.metric + ", µs: p10/median/p90", ""}};
    for (const Timing& timing : file.benchmarks) {
      if (!names.insert(timing.name).second) continue;
      rows.push_back({timing.name, spread_text(timing.spread()), timing.reason});
      if (timing.status == Status::fail) failed.push_back(timing.name);
    }
    sections += element("h2", file.path) + html::table(rows, "lrl");
    simulated |= file.simulated;
    ungated = true;
    proof.add_ungated();
  }

  /// Returns the run, or an empty one for another tool's file.
  StoredRun add(const std::string& path, const std::string& metric, const std::string& origin) {
    if (!is_directory(Path(path))) {
      add(read_timings(path, metric));
      return {};
    }
    StoredRun run = read_any_run(path);
    add(run, path, origin);
    return run;
  }

  std::string verdict() const {
    std::string text =
        !failed.empty() ? fmt::format("{} of {} failed: {}.", failed.size(),
                                      count_of(names.size(), "case"), list_text(failed))
        : ungated       ? count_of(names.size(), "case") + ", without gate results."
        : timed == 0
            ? (functions > 0 ? "Nothing was checked." : "Nothing was timed.")
            : fmt::format("Every timed kernel passed its gates, in {}.", count_of(gated, "case"));
    if (functions > 0)
      text += fmt::format(" It has the times of {}, unchecked.",
                          count_of(functions, "Google Benchmark function"));
    if (weak > 0) text += fmt::format(" The proof is weak in {}.", count_of(weak, "case"));
    if (pairs > 0)
      text +=
          fmt::format(" Graph replay paid in {} of {}.", graph_wins, count_of(pairs, "comparison"));
    return text;
  }

  Html statement() const {
    const ProofStatement said = changed.empty()
                                    ? proof.statement()
                                    : ProofStatement{{"nothing, since files have changed"}, {}};
    const auto line = [](const char* label, const std::vector<std::string>& phrases) {
      return phrases.empty() ? Html()
                             : element("p", element("b", label) +
                                                fmt::format(" {}.", fmt::join(phrases, "; ")));
    };
    return line("Proved:", said.proved) + line("Not proved:", said.not_proved);
  }

  ProofTally proof;
  std::vector<std::string> changed;
  std::size_t weak = 0;
  std::set<std::string> names;
  std::vector<std::string> failed;
  Rows overview = {{"case", "gates", "what the times say"}};
  Html sections;
  bool simulated = false;
  bool ungated = false;
  std::size_t gated = 0;
  std::size_t functions = 0;
  std::size_t timed = 0;
  std::size_t pairs = 0;
  std::size_t graph_wins = 0;
};

Html changes_section(const Changes& changes, const std::string& base) {
  std::vector<BenchmarkChange> results = changes.results;
  std::ranges::stable_sort(results, {}, &BenchmarkChange::verdict);
  Rows rows = {
      {"benchmark", "verdict", "new ÷ base", "interval", "base p10/median/p90, µs", "new", ""}};
  for (const BenchmarkChange& result : results) {
    const char* tag = result.verdict <= Change::missing       ? "b class=bad"
                      : result.verdict == Change::improvement ? "b class=good"
                                                              : "b class=soft";
    rows.push_back({result.name, element(tag, change_name(result.verdict)),
                    figure(result.estimate.ratio.median), interval_text(result.estimate),
                    spread_text(result.base), spread_text(result.now), result.reason});
  }
  Html section = element("h2", "Against " + base) + element("p class=soft", changes.method());
  for (const std::string& note : changes.notes)
    section += element("p class=warn", "Note: " + note + ".");
  return section + html::table(rows, "llrrrrl");
}

Html history_section(const History& history, std::size_t& shifts) {
  Html charts;
  Html findings;
  for (const BenchmarkHistory& benchmark : history.benchmarks) {
    html::Line line{"", std::vector<Quantiles>(history.runs.size(), {NAN, NAN, NAN})};
    std::vector<std::size_t> marks;
    for (const HistoryPoint& point : benchmark.points) {
      const double median = point.time_us.median;
      line.values[point.run] =
          std::isnan(point.time_us.p10) ? Quantiles{median, median, median} : point.time_us;
      if (point.shift == 0) continue;
      marks.push_back(point.run);
      const Timings& run = history.runs[point.run];
      findings += element(point.shift > 1 ? "p class=bad"
                          : point.doubted ? "p class=warn"
                                          : "p class=good",
                          fmt::format("{}: {} from run {} on ({} {})", benchmark.name,
                                      shift_text(point), point.run + 1, run.path, run.commit));
    }
    shifts += marks.size();
    charts += html::figure_with(
        benchmark.name + (benchmark.distinction.empty() ? "" : " (" + benchmark.distinction + ")"),
        html::line_chart({line}, {"run 1", std::to_string(history.runs.size())}, marks));
  }
  for (const std::string& note : history_notes(history))
    findings += element("p class=warn", "Note: " + note + ".");
  Rows rows = {{"run", "folder", "started", "commit", "labels"}};
  for (const Timings& run : history.runs) {
    rows.push_back({std::to_string(rows.size()),
                    run.path + (run.simulated ? " (simulated: true)" : ""), run.started, run.commit,
                    labels_text(run.labels)});
  }
  return element("h2", "History") +
         element("p class=soft",
                 fmt::format("The median of {} and its p10 to p90, in µs, over {}. A red line "
                             "marks where a lasting shift began.",
                             history.runs[0].metric, count_of(history.runs.size(), "run"))) +
         findings + element("div class='grid small'", charts) +
         element("details", element("summary", "The runs") + html::table(rows, "rllll"));
}

Html settings_section(const StoredRun& run) {
  const RunRecord& record = run.record;
  const Settings& settings = record.settings;
  Rows rows = {{"", ""}};
  const auto add = [&](const char* name, const std::string& value) {
    if (!value.empty()) rows.push_back({element("b", name), value});
  };
  add("device", device_text(record.device));
  add("details", labels_text(record.device.details));
  add("chosen", record.device_reason);
  add("started", record.started_utc);
  add("rounds", std::to_string(settings.rounds));
  if (settings.max_time_s > 0) add("time limit", fmt::format("{:g} s a case", settings.max_time_s));
  if (settings.precision_percent > 0)
    add("precision", fmt::format("{:g}%", settings.precision_percent));
  add("cache", settings.cache);
  if (!run.flat) {
    add("seed", std::to_string(settings.seed));
    add("batch", settings.batch > 0 ? std::to_string(settings.batch) : "chosen for each variant");
  }
  add("input", labels_text(settings.input));
  add("labels", labels_text(record.labels));
  add("commit",
      record.commit.empty() ? "unknown" : record.commit + (record.dirty ? " (dirty)" : ""));
  add("compiler", record.compiler);
  add("flags", record.compiler_flags);
  add("harness's build", record.library_build);
  add("libraries", labels_text(record.libraries));
  add("kernelproof", record.version);
  add("binary", record.binary_sha256);
  return element("h2", "Device and settings") + html::table(rows, "ll");
}

}  // namespace

Report make_report(const ReportRequest& request) {
  const bool several = request.runs.size() > 1;
  const History history =
      several ? read_history(request.runs, request.metric, request.options.threshold_percent)
              : History{};
  const std::string latest_path = several ? history.runs.back().path : request.runs.at(0);
  Cases cases;
  const StoredRun latest = cases.add(latest_path, request.metric, several ? latest_path : "");
  const bool is_run = !latest.record.planned_cases.empty() || !latest.record.version.empty();
  std::set<std::size_t, std::greater<>> with_other_cases;
  for (const BenchmarkHistory& benchmark : history.benchmarks) {
    if (!cases.names.contains(benchmark.name) &&
        !cases.names.contains(benchmark.name.substr(0, benchmark.name.find('/'))))
      with_other_cases.insert(benchmark.points.back().run);
  }
  for (const std::size_t run : with_other_cases) {
    cases.add(history.runs[run].path, request.metric, history.runs[run].path);
  }

  std::string verdict = cases.verdict();
  bool alarming = !cases.failed.empty() || !cases.changed.empty();
  Html comparisons;
  if (!request.against.empty()) {
    const std::string metric = common_metric({request.against, latest_path}, request.metric);
    const Changes changes = compare_timings({read_timings(request.against, metric)},
                                            {read_timings(latest_path, metric)}, request.options);
    verdict = changes.headline() + " " + verdict;
    alarming |= changes.alarming();
    comparisons += changes_section(changes, request.against);
  }
  if (several) {
    std::size_t shifts = 0;
    comparisons += history_section(history, shifts);
    verdict += fmt::format(" The {} show {}.", count_of(history.runs.size(), "run"),
                           shifts == 0 ? "no lasting shift" : count_of(shifts, "lasting shift"));
  }
  if (cases.simulated)
    verdict =
        "The device is simulated (simulated: true), so these times are not a GPU's. " + verdict;
  if (latest.cases.size() < latest.record.planned_cases.size())
    verdict += " The run is unfinished.";
  if (!cases.changed.empty()) verdict = changed_warning(cases.changed) + ". " + verdict;

  const Html overview =
      element("p class=soft", device_text(latest.record.device)) +
      (latest.flat ? Html() : html::overview_table(latest)) + html::table(cases.overview, "lll") +
      element("p class=soft",
              fmt::format("Times are in microseconds per call; {}.", case_table_legend));
  const Html body = element("p class=soft", "kernelproof report") +
                    element(alarming ? "h1 class=bad" : "h1", verdict) + cases.statement() +
                    (is_run ? overview : Html()) + comparisons + html::sweep_sections(latest) +
                    cases.sections + (is_run ? settings_section(latest) : Html());
  return {verdict, html::page(body)};
}

}  // namespace kernelproof
