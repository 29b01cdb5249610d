#include <algorithm>
#include <memory>

#include "analysis/summary/figures.hpp"
#include "cli/command.hpp"
#include "cli/text/profile_text.hpp"
#include "cli/text/terminal.hpp"
#include "core/text/fields.hpp"
#include "trace/tasks/perfetto.hpp"
#include "trace/tasks/schedule.hpp"
#include "trace/tasks/task_rules.hpp"

namespace kernelproof {
namespace {

constexpr std::size_t max_path_ids = 1000;

struct TraceOptions {
  std::string path;
  std::string edges;
  std::string range;
  std::string perfetto;
  std::string only;
};

struct TraceResult {
  std::string file;
  std::size_t tasks = 0;
  bool simulated = false;
  TraceCheck check;
  Schedule schedule;
};

Json trace_json(const TraceResult& result) {
  const Schedule& schedule = result.schedule;
  Json::Array observed;
  Json::Array sms;
  for (const SmLoad& load : schedule.sms) {
    observed.emplace_back(load.sm);
    sms.emplace_back(Json::Object{{"sm", load.sm},
                                  {"tasks", load.tasks},
                                  {"most_at_once", load.most_at_once},
                                  {"busy_us", load.busy_us},
                                  {"idle_us", load.idle_us},
                                  {"gaps", load.gaps},
                                  {"longest_gap_us", load.longest_gap_us}});
  }
  Json::Array violations;
  for (const Violation& violation : result.check.violations) {
    violations.emplace_back(Json::Object{
        {"rule", violation.rule}, {"message", violation.message()}, {"count", violation.count}});
  }
  std::vector<std::int64_t> path = schedule.critical_path;
  path.resize(std::min(path.size(), max_path_ids));
  return Json::Object{{"file", result.file},
                      {"simulated", result.simulated},
                      {"tasks", result.tasks},
                      {"rows", schedule.rows},
                      {"tiles", schedule.tiles},
                      {"b_before_last_a", schedule.b_before_last_a},
                      {"c_before_last_a", schedule.c_before_last_a},
                      {"c_before_last_b", schedule.c_before_last_b},
                      {"span_us", schedule.span_us},
                      {"observed_sms", observed},
                      {"violations", violations},
                      {"warnings", to_json(result.check.warnings)},
                      {"sms", sms},
                      {"imbalance", schedule.imbalance},
                      {"balanced_us", schedule.balanced_us},
                      {"critical_path_us", schedule.critical_path_us},
                      {"critical_path_tasks", schedule.critical_path.size()},
                      {"critical_path", to_json(path)},
                      {"limit", schedule.limit()}};
}

// "dag-128-ragged/dag_graph/0" for a trace in a run.
std::string short_label(std::string file) {
  for (const std::string_view noise : {"cases/", ".h5:/traces", "trace/", "_trace.csv"}) {
    if (const std::size_t at = file.find(noise); at != std::string::npos)
      file.erase(at, noise.size());
  }
  return file;
}

std::string overview_table(const std::vector<TraceResult>& results) {
  Table rows = {{{"trace"},
                 {"rules"},
                 {"tasks"},
                 {"SMs"},
                 {"span"},
                 {"path"},
                 {"even"},
                 {"early B/C/C"},
                 {"limit"}}};
  for (const TraceResult& result : results) {
    const Schedule& schedule = result.schedule;
    rows.push_back(
        {{short_label(result.file)},
         result.check.violations.empty() ? Cell{"pass", Style::good} : Cell{"FAIL", Style::bad},
         {std::to_string(result.tasks)},
         {std::to_string(schedule.sms.size())},
         {figure(schedule.span_us)},
         {figure(schedule.critical_path_us)},
         {figure(schedule.balanced_us)},
         {fmt::format("{}/{}/{}", schedule.b_before_last_a, schedule.c_before_last_a,
                      schedule.c_before_last_b)},
         {schedule.limit()}});
  }
  return table_text(rows, "llrrrrrrl") +
         wrapped(
             "Times are in microseconds. path: the critical path; even: the work, perfectly "
             "balanced; "
             "early: B and C tasks that start before the last A ends, and C before the last B.",
             2, 2);
}

std::string detail_text(const Schedule& schedule) {
  Table rows = {{{"SM"}, {"tasks"}, {"at once"}, {"busy"}, {"idle"}, {"gaps"}, {"longest gap"}}};
  for (const SmLoad& load : schedule.sms) {
    rows.push_back({{load.sm < 0 ? "?" : std::to_string(load.sm)},
                    {std::to_string(load.tasks)},
                    {std::to_string(load.most_at_once)},
                    {figure(load.busy_us)},
                    {figure(load.idle_us)},
                    {std::to_string(load.gaps)},
                    {figure(load.longest_gap_us)}});
  }
  const std::string limit = schedule.limit();
  return "\n" + table_text(rows, "rrrrrrr") + "\n" +
         wrapped(fmt::format("The span is {}x the critical path of {} tasks, and {}x perfect "
                             "balance. The busiest SM "
                             "has {}x the mean's work. The limit is the {}.",
                             figure(schedule.span_us / schedule.critical_path_us),
                             schedule.critical_path.size(),
                             figure(schedule.span_us / schedule.balanced_us),
                             figure(schedule.imbalance),
                             limit == "schedule" ? "schedule: time goes between tasks"
                             : limit == "work"   ? "work: only faster tasks or more SMs would help"
                                                 : "chain of dependencies"),
                 2, 2);
}

std::string traces_text(const std::vector<TraceResult>& results) {
  std::string text = overview_table(results);
  text += results.size() == 1
              ? detail_text(results[0].schedule)
              : wrapped("For each SM's figures, choose one trace with --only.", 2, 2);
  std::vector<std::string> warnings;
  for (const TraceResult& result : results) {
    for (const Violation& violation : result.check.violations) {
      text += styled(wrapped(fmt::format("{} breaks the rule {}: {}", short_label(result.file),
                                         violation.rule, violation.message()),
                             2, 4),
                     Style::bad);
    }
    for (const std::string& warning : result.check.warnings) {
      if (std::ranges::count(warnings, warning) == 0)
        text += note_text(warnings.emplace_back(warning));
    }
  }
  return text;
}

int trace_tasks(const Program& program, const TraceOptions& options, bool is_folder) {
  if (!options.range.empty())
    throw InputError("--range is for an application's profile, not for task traces");
  if (is_folder && !options.edges.empty())
    throw InputError("--edges goes with one CSV file, not with a folder");
  std::vector<TraceResult> results;
  PerfettoTimeline timeline;
  const auto examine = [&](const FoundTrace& found) {
    if ((found.file + " " + short_label(found.file)).find(options.only) == std::string::npos)
      return;
    results.push_back({found.file, found.trace.tasks.size(), found.device.simulated,
                       check_task_trace(found.graph, found.trace, found.device),
                       analyze_schedule(found.graph, found.trace)});
    std::vector<std::string>& warnings = results.back().check.warnings;
    warnings.insert(warnings.begin(), found.warnings.begin(), found.warnings.end());
    if (found.device.simulated)
      warnings.emplace_back("simulated: true, so these times are not a GPU's");
    if (!options.perfetto.empty()) timeline.add(found);
  };
  is_folder ? read_folder_traces(options.path, examine)
            : read_csv_trace(options.path, options.edges, examine);
  if (results.empty()) {
    throw InputError(
        fmt::format("{}: it holds no task trace{}", options.path,
                    options.only.empty() ? "" : " with " + options.only + " in its name"));
  }
  if (!options.perfetto.empty()) write_file(options.perfetto, std::move(timeline).text());
  Json::Array traces;
  for (const TraceResult& result : results) {
    if (program.json) traces.push_back(trace_json(result));
  }
  print(program.json ? Json(Json::Object{{"traces", traces}}).dump() : traces_text(results));
  const bool legal =
      std::ranges::all_of(results, [](auto& result) { return result.check.violations.empty(); });
  return legal ? exit_code::ok : exit_code::failed;
}

int trace(const Program& program, const TraceOptions& options) {
  std::error_code ignored;
  const bool is_folder = is_directory(Path(options.path), ignored);
  for (const std::string& input : {options.path, options.edges}) {
    if (equivalent(Path(input), options.perfetto, ignored))
      throw InputError("--perfetto would overwrite " + input);
  }
  if (is_folder || !is_profile(options.path)) return trace_tasks(program, options, is_folder);
  if (!options.edges.empty() || !options.perfetto.empty() || !options.only.empty()) {
    throw InputError(
        "--edges, --only and --perfetto are for task traces, not for an application's profile");
  }
  const ProfileSummary summary = summarize_profile(read_profile(options.path, options.range));
  if (program.json) {
    for (const std::string& warning : summary.warnings)
      print_error(program.name + ": " + warning + "\n");
  }
  print(program.json ? Json(Json::Object{{"profile", profile_json(summary)}}).dump()
                     : profile_text(summary));
  return exit_code::ok;
}

}  // namespace

Command trace_command() {
  const auto options = std::make_shared<TraceOptions>();
  return {
      "trace",
      "Check task traces, or find where an application's profile loses time",
      {"trace results/cold", "trace tasks.csv --edges edges.csv --perfetto timeline.json",
       "trace model.pt.trace.json.gz --range ProfilerStep#5"},
      {{"PATH", "PATH", "A run, bundle or CSV of tasks; a PyTorch profile; or an Nsight .sqlite",
        set_text(options->path), Option::Use::required},
       {"--edges", "FILE", "A CSV of producer,consumer: the graph of the tasks in PATH",
        set_text(options->edges)},
       {"--only", "TEXT", "Take only the task traces with this in their name",
        set_text(options->only)},
       {"--perfetto", "FILE", "Write the tasks as a timeline for ui.perfetto.dev",
        set_text(options->perfetto)},
       {"--range", "NAME", "Take only what a profile launched in this NVTX range or annotation",
        set_text(options->range)}},
      [options](const Program& program) { return trace(program, *options); }};
}

}  // namespace kernelproof
