// A run as the plain values of the public interface.
#include "analysis/summary/proof.hpp"
#include "analysis/summary/standings.hpp"
#include "driver/run.hpp"

namespace kernelproof {
namespace {

CaseResult result_of(const CaseRecord& record, const Settings& settings) {
  const CaseSummary summary = summarize_case(record, settings);
  CaseResult result{record.name(),       record.status == Status::pass, record.reason, {},
                    case_notes(summary), weak_reasons(record)};
  for (const std::string& axis : record.problem.spec.axes)
    result.axes[axis] = record.problem.spec.parameters.at(axis);
  for (const Standing& standing : standings(summary)) {
    if (!standing.best->axes.empty()) result.best[standing.best->family()] = standing.best->variant;
  }
  for (const TwinRecord& twin : record.twins) {
    TwinResult& own = result.twins[twin.name];
    own = {twin.variant,
           twin.mode == Mode::graph,
           twin.status == Status::pass,
           twin.status == Status::unavailable,
           twin.reason,
           {}};
    if (!own.passed) continue;
    for (const Series& series : find_named(record.samples, twin.name)->series) {
      const Quantiles value = quantiles(series.values);
      own.metrics[series.name] = {value.p10, value.median, value.p90, series.values};
    }
  }
  return result;
}

}  // namespace

RunResult run_workloads(const std::vector<Workload>& workloads, const RunOptions& options) {
  const auto [folder, run, findings] = perform_run(workloads, options);
  RunResult result{findings.ok(),
                   folder,
                   run.digest,
                   {},
                   summary_json(run).dump(),
                   static_cast<int>(findings.outcome()),
                   findings.all()};
  for (const CaseRecord& record : run.cases)
    result.cases.push_back(result_of(record, run.record.settings));
  return result;
}

}  // namespace kernelproof
