#include <memory>

#include "analysis/profiles/sections.hpp"
#include "cli/command.hpp"
#include "cli/text/figures_text.hpp"
#include "core/context.hpp"
#include "core/text/text.hpp"
#include "store/files/file_type.hpp"
#include "store/run/output_guard.hpp"
#include "trace/tasks/perfetto.hpp"

namespace kernelproof {
namespace {

struct TraceOptions {
  std::string path;
  std::string edges;
  std::string range;
  std::string perfetto;
  std::string dot;
  std::string only;
  std::string html;
  std::vector<std::string> communication;
};

void add_calls(PerfettoTimeline& timeline, const GraphResult& graph) {
  for (const Mode mode : {Mode::stream, Mode::graph}) {
    if (const std::optional<CallFigures>& call = graph.call(mode)) {
      timeline.add({graph.label(mode),
                    call->tasks.graph,
                    call->tasks.trace,
                    graph.device,
                    {},
                    "",
                    graph.names(*call, 200)});
    }
  }
}

Severity trace_tasks(const Program& program, const TraceOptions& options, bool is_folder) {
  if (!options.range.empty() || !options.html.empty() || !options.communication.empty())
    throw InputError(
        "--communication, --html and --range are for an application's profile, not for task "
        "traces");
  if (is_folder && !options.edges.empty())
    throw InputError("--edges goes with one CSV file, not with a folder");
  std::vector<TraceResult> results;
  std::vector<GraphResult> graphs;
  PerfettoTimeline timeline;
  const auto is_chosen = [&](const std::string& name) {
    return name.find(options.only) != std::string::npos;
  };
  const auto examine = [&](const FoundTrace& found) {
    if (!is_chosen(found.file + " " + found.label)) return;
    results.push_back(examine_trace(found));
    if (!options.perfetto.empty()) timeline.add(found);
  };
  const auto examine_graph = [&](const CaseRecord& record, const CapturedGraph& capture) {
    const std::string& variant = find_named(record.twins, capture.twin)->variant;
    if (!is_chosen(record.full_name(capture.twin)) &&
        !is_chosen(record.full_name(twin_name(variant, Mode::stream))))
      return;
    if (capture.replays.empty() && options.dot.empty()) return;
    graphs.emplace_back(record, capture);
    if (!options.perfetto.empty()) add_calls(timeline, graphs.back());
  };
  is_folder ? read_folder_traces(options.path, examine, examine_graph)
            : read_csv_trace(options.path, options.edges, examine);
  if (graphs.empty() && (results.empty() || !options.dot.empty())) {
    throw InputError(
        fmt::format("{}: it holds no {}{}", options.path,
                    options.dot.empty() ? "task trace or recorded replay" : "stored graph",
                    options.only.empty() ? "" : " with " + options.only + " in its name"));
  }
  if (!options.perfetto.empty()) write_file(options.perfetto, std::move(timeline).text());
  if (!options.dot.empty()) write_file(options.dot, graphs_dot(graphs));
  Json::Array of_traces;
  Json::Array of_graphs;
  if (program.json) {
    std::ranges::transform(results, std::back_inserter(of_traces), trace_json);
    std::ranges::transform(graphs, std::back_inserter(of_graphs), graph_json);
  }
  return deliver(program, findings_of(results, graphs), traces_view(results, graphs),
                 Json::Object{{"traces", of_traces}, {"graphs", of_graphs}});
}

// Throws unless it holds either tasks or a timeline.
bool holds_tasks(const Path& file) {
  return with_context(file.string(), [&] {
    const FileType type = identify(file);
    if (type.has_timeline() || type.format == FileFormat::broken_json) return false;
    if (type.format == FileFormat::task_table) return true;
    throw InputError(type.refusal(Content::tasks));
  });
}

Severity trace(const Program& program, const TraceOptions& options) {
  std::error_code ignored;
  const bool is_folder = is_directory(Path(options.path), ignored);
  if (!options.perfetto.empty())
    require_free_output("--perfetto", options.perfetto, {options.path, options.edges});
  if (!options.dot.empty())
    require_free_output("--dot", options.dot, {options.path, options.edges});
  if (!options.dot.empty() && weakly_canonical(absolute(Path(options.dot))) ==
                                  weakly_canonical(Path(".") / options.perfetto))
    throw InputError("--dot and --perfetto name the same file");
  const std::vector<Path> ranks = is_folder ? profiles_in(options.path) : std::vector<Path>{};
  if (is_folder ? ranks.empty() : holds_tasks(options.path))
    return trace_tasks(program, options, is_folder);
  if (!options.edges.empty() || !options.perfetto.empty() || !options.only.empty() ||
      !options.dot.empty()) {
    throw InputError(
        "--dot, --edges, --only and --perfetto are for task traces and runs, not for an "
        "application's profile");
  }
  std::vector<std::string> inputs(ranks.begin(), ranks.end());
  if (!is_folder) inputs = {options.path};
  if (!options.html.empty()) require_free_output("--html", options.html, inputs);
  const std::vector<ProfileSummary> profiles =
      is_folder ? summarize_ranks(ranks, options.range, options.communication)
                : std::vector{summarize_profile(read_profile(options.path, options.range),
                                                options.communication)};
  if (!options.html.empty()) {
    const Path whole = weakly_canonical(absolute(Path(options.path)));
    const std::string title = is_folder ? printable(whole.filename().string()) : profiles[0].file;
    write_file(options.html, profile_page(title, profiles, is_folder));
  }
  Document text;
  for (const Document& section :
       is_folder ? std::vector{ranks_section(profiles)} : profile_sections(profiles[0]))
    text.add(section);
  Findings findings;
  for (const std::string& warning : profile_warnings(profiles)) {
    findings.add(finding::warning, "", warning);
    if (program.json) complain(program, warning);
  }
  return deliver(program, findings, text,
                 is_folder ? ranks_json(profiles)
                           : Json::Object{{"profile", profile_json(profiles[0])},
                                          {"finding", main_finding(profiles[0])}});
}

}  // namespace

Command trace_command() {
  const auto options = std::make_shared<TraceOptions>();
  return {
      "trace",
      "Check task traces and graph replays, or find where an application's profile loses time",
      {"trace results/cold --dot graphs.dot",
       "trace tasks.csv --edges edges.csv --perfetto timeline.json",
       "trace model.pt.trace.json.gz --range ProfilerStep#5", "trace ranks/ --html ranks.html"},
      {required({"PATH", "PATH",
                 "A run, bundle or CSV of tasks; a profile; or a folder with one for each rank",
                 &options->path}),
       {"--edges", "FILE", "A CSV of producer,consumer: the graph of the tasks in PATH",
        &options->edges},
       {"--only", "TEXT", "Take only the traces and graphs with this in their name",
        &options->only},
       {"--perfetto", "FILE", "Write the tasks and nodes as a timeline for ui.perfetto.dev",
        &options->perfetto},
       {"--dot", "FILE", "Write a run's graphs, with their times, for Graphviz", &options->dot},
       {"--html", "FILE", "Write a profile's findings and timeline as one page", &options->html},
       {"--communication", "PATTERN",
        "Count kernels with this in their name as communication too; * stands for any text",
        &options->communication},
       {"--range", "NAME", "Take only what a profile launched in this NVTX range or annotation",
        &options->range}},
      [options](const Program& program) { return trace(program, *options); }};
}

}  // namespace kernelproof
