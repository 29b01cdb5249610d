
#include "analysis/outcome/findings.hpp"
#include "analysis/summary/figures.hpp"
#include "cli/text/figures_text.hpp"

namespace kernelproof {
namespace {

Document traces_table(const std::vector<TraceResult>& results) {
  const auto time = [](double Schedule::*time_us) {
    return [time_us](const TraceResult& result) { return figure(result.schedule.*time_us); };
  };
  const auto early = [](const TraceResult& result) {
    return fmt::format("{}/{}/{}", result.overlap.b_before_last_a, result.overlap.c_before_last_a,
                       result.overlap.c_before_last_b);
  };
  return Document()
      .table(table_of(
          results,
          {{"trace", &TraceResult::label, Align::left},
           {"rules", [](auto& result) { return verdict_cell(result.violations.empty()); },
            Align::left},
           {"tasks", [](auto& result) { return std::to_string(result.tasks); }},
           {"SMs", [](auto& result) { return std::to_string(result.schedule.sms.size()); }},
           {"span", time(&Schedule::span_us)},
           {"path", time(&Schedule::critical_path_us)},
           {"even", time(&Schedule::balanced_us)},
           {"early B/C/C", early},
           {"limit", [](auto& result) { return limit_name(result.schedule.limit()); },
            Align::left}}))
      .remark(
          "Times are in microseconds. path: the critical path; even: the work, perfectly balanced; "
          "early: B and C tasks that start before the last A ends, and C before the last B.");
}

Document schedule_view(const Schedule& schedule) {
  const Table loads = table_of(
      schedule.sms, {{"SM", [](auto& load) { return load.sm < 0 ? "?" : std::to_string(load.sm); }},
                     {"tasks", [](auto& load) { return std::to_string(load.tasks); }},
                     {"at once", [](auto& load) { return std::to_string(load.most_at_once); }},
                     {"busy", [](auto& load) { return figure(load.busy_us); }},
                     {"idle", [](auto& load) { return figure(load.idle_us); }},
                     {"gaps", [](auto& load) { return std::to_string(load.gaps); }},
                     {"longest gap", [](auto& load) { return figure(load.longest_gap_us); }}});
  const Limit limit = schedule.limit();
  return Document().gap().table(loads).gap().remark(fmt::format(
      "The span is {}x the critical path of {} tasks, and {}x perfect "
      "balance. The busiest SM "
      "has {}x the mean's work. The limit is the {}.",
      figure(schedule.span_us / schedule.critical_path_us), schedule.critical_path.size(),
      figure(schedule.span_us / schedule.balanced_us), figure(schedule.imbalance),
      limit == Limit::schedule ? "schedule: time goes between tasks"
      : limit == Limit::work   ? "work: only faster tasks or more SMs would help"
                               : "chain of dependencies"));
}

}  // namespace

Document traces_view(const std::vector<TraceResult>& results,
                     const std::vector<GraphResult>& graphs) {
  Document text;
  if (!results.empty()) {
    text.add(traces_table(results));
    results.size() == 1 ? text.add(schedule_view(results[0].schedule))
                        : text.remark("For each SM's figures, choose one trace with --only.");
  }
  if (!graphs.empty()) {
    (results.empty() ? text : text.gap()).add(graphs_view(graphs));
    if (graphs.size() == 1) text.gap().add(kernels_view(graphs[0]));
    if (graphs.size() > 1 && !graphs[0].record.kernels.empty())
      text.remark("For each kernel's figures, choose one graph with --only.");
  }
  const Findings findings = findings_of(results, graphs);
  for (const RunFinding& each : findings.all())
    each.severity == Severity::warning ? text.note(each.message)
                                       : text.remark(each.subject + " " + each.message, Style::bad);
  return text;
}

}  // namespace kernelproof
