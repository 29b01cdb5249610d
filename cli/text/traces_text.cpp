#include "cli/text/traces_text.hpp"

#include <algorithm>

#include "analysis/summary/figures.hpp"
#include "cli/text/terminal.hpp"

namespace kernelproof {
namespace {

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
        {{result.label},
         result.violations.empty() ? Cell{"pass", Style::good} : Cell{"FAIL", Style::bad},
         {std::to_string(result.tasks)},
         {std::to_string(schedule.sms.size())},
         {figure(schedule.span_us)},
         {figure(schedule.critical_path_us)},
         {figure(schedule.balanced_us)},
         {fmt::format("{}/{}/{}", result.overlap.b_before_last_a, result.overlap.c_before_last_a,
                      result.overlap.c_before_last_b)},
         {limit_name(schedule.limit())}});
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
  const Limit limit = schedule.limit();
  return "\n" + table_text(rows, "rrrrrrr") + "\n" +
         wrapped(fmt::format(
                     "The span is {}x the critical path of {} tasks, and {}x perfect "
                     "balance. The busiest SM "
                     "has {}x the mean's work. The limit is the {}.",
                     figure(schedule.span_us / schedule.critical_path_us),
                     schedule.critical_path.size(), figure(schedule.span_us / schedule.balanced_us),
                     figure(schedule.imbalance),
                     limit == Limit::schedule ? "schedule: time goes between tasks"
                     : limit == Limit::work   ? "work: only faster tasks or more SMs would help"
                                              : "chain of dependencies"),
                 2, 2);
}

}  // namespace

std::string traces_text(const std::vector<TraceResult>& results) {
  std::string text = overview_table(results);
  text += results.size() == 1
              ? detail_text(results[0].schedule)
              : wrapped("For each SM's figures, choose one trace with --only.", 2, 2);
  std::vector<std::string> warnings;
  for (const TraceResult& result : results) {
    for (const Violation& violation : result.violations) {
      text += styled(wrapped(fmt::format("{} breaks the rule {}: {}", result.label, violation.rule,
                                         violation.message()),
                             2, 4),
                     Style::bad);
    }
    for (const std::string& warning : result.warnings) {
      if (std::ranges::count(warnings, warning) == 0)
        text += note_text(warnings.emplace_back(warning));
    }
  }
  return text;
}

}  // namespace kernelproof
