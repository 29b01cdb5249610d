#include <algorithm>

#include "bench/protocol/case_run.hpp"
#include "core/text/text.hpp"
#include "reference/gates/gates.hpp"
#include "reference/gates/user_code.hpp"
#include "trace/tasks/task_order.hpp"
#include "trace/tasks/task_rules.hpp"

namespace kernelproof {
namespace {

TaskGraph checked_graph(const CaseRun& run) {
  return call_user_code(run.problem, "making the task graph", [&] {
    TaskGraph graph = run.problem.task_graph(run.workspace.spec, run.workspace.constants);
    if (graph.tasks.empty()) throw InputError("it has no tasks");
    edges_in_order(graph);
    return graph;
  });
}

// A trace proves nothing about a kernel that computes something else than the gated one.
Finding check_traced_outputs(const CaseRun& run, const Twin& twin, const PreparedVariant& traced,
                             const Evidence& gated) {
  std::string fault = traced.guard_damage();
  const Evidence evidence{gated.spec, gated.inputs, {twin.with_outputs(traced.outputs())}};
  if (!twin.record->deterministic) {
    const auto results = run_gates(run.problem, evidence);
    if (const GateRecord* failed = first_failure(results[0])) fault = failed->finding.message;
  } else {
    const auto expected = std::ranges::find(gated.twins, twin.record->name, &TwinOutputs::twin);
    for (const auto& [name, tensor] : expected->tensors) {
      if (fault.empty())
        fault = describe_bit_difference(name, evidence.twins[0].tensors.at(name), tensor);
    }
  }
  return {fault.empty(), fault.empty() ? "" : "in the traced build, " + fault};
}

Finding check_rules(CaseRun& run, const TaskGraph& graph, const TaskTrace& trace) {
  const TraceCheck check = check_task_trace(graph, trace, run.device.info());
  for (const std::string& rule : check.unchecked) run.add_note(rule);
  for (const std::string& warning : check.warnings)
    run.add_note(fmt::format("trace of {}: {}", trace.twin, warning));
  return {check.violations.empty(), check.breaches()};
}

void trace_twin(CaseRun& run, Twin& twin, const std::vector<Evidence>& fixtures) {
  CaseTraces& result = run.traces;
  PreparedVariant traced(run.workspace, *twin.variant, result.graph.tasks.size());
  if (!traced.trace_limits()) {
    run.add_note(fmt::format("{} records no task trace, so its schedule is unchecked",
                             twin.record->variant));
    return;
  }
  run.device.enqueue(traced.launch());
  run.device.synchronize();
  const Call call = make_call(run.device, traced, twin.record->mode);
  for (int fixture = 0; fixture < std::ssize(fixtures); ++fixture) {
    run.workspace.set_inputs(fixtures[fixture].inputs);
    traced.reset();
    call();
    run.device.synchronize();
    traced.run_probes();
    result.traces.push_back({twin.record->name, twin.record->variant, fixture,
                             traced.trace_limits()->tasks_per_sm, traced.trace_limits()->persistent,
                             traced.download_tasks()});
    run.add_gate(twin, fixture, {"trace", check_rules(run, result.graph, result.traces.back())});
    run.add_gate(twin, fixture,
                 {"traced_outputs", check_traced_outputs(run, twin, traced, fixtures[fixture])});
  }
}

}  // namespace

void trace_twins(CaseRun& run, const std::vector<Evidence>& fixtures) {
  const NamedRange range(run.device, "tracing");
  run.traces.graph = checked_graph(run);
  for (Twin& twin : run.twins) {
    run.attempt(twin, "tracing", [&] { trace_twin(run, twin, fixtures); });
  }
  run.workspace.set_inputs(fixtures.back().inputs);  // A twin that failed may have stopped short.
}

}  // namespace kernelproof
