#include "trace/tasks/trace_result.hpp"

#include "core/text/fields.hpp"

namespace kernelproof {

TraceResult examine_trace(const FoundTrace& found) {
  const TraceCheck check = check_task_trace(found.graph, found.trace, found.device);
  std::vector<std::string> warnings = found.warnings;
  warnings.insert(warnings.end(), check.unchecked.begin(), check.unchecked.end());
  warnings.insert(warnings.end(), check.warnings.begin(), check.warnings.end());
  if (found.device.simulated) warnings.emplace_back(simulated_warning);
  return {found.file,
          found.label,
          found.trace.tasks.size(),
          found.device.simulated,
          check.violations,
          warnings,
          analyze_schedule(found.graph, found.trace),
          stage_overlap(found.graph, found.trace)};
}

Json trace_json(const TraceResult& result) {
  constexpr std::size_t max_path_ids = 1000;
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
  std::vector<std::int64_t> path = schedule.critical_path;
  path.resize(std::min(path.size(), max_path_ids));
  Json json = Json::Object{{"file", result.file},
                           {"simulated", result.simulated},
                           {"tasks", result.tasks},
                           {"span_us", schedule.span_us},
                           {"observed_sms", observed},
                           {"violations", violations_json(result.violations)},
                           {"warnings", to_json(result.warnings)},
                           {"sms", sms},
                           {"imbalance", schedule.imbalance},
                           {"balanced_us", schedule.balanced_us},
                           {"critical_path_us", schedule.critical_path_us},
                           {"critical_path_tasks", schedule.critical_path.size()},
                           {"critical_path", to_json(path)},
                           {"limit", limit_name(schedule.limit())}};
  const Json overlap = to_json(result.overlap);
  for (const auto& [key, value] : overlap.object()) json[key] = value;
  return json;
}

}  // namespace kernelproof
