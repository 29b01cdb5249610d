#include "bench/protocol/case_run.hpp"
#include "core/text/text.hpp"
#include "reference/gates/gates.hpp"

namespace kernelproof {
namespace {

GateRecord damage_gate(const char* name, const std::string& damage) {
  return {name, {damage.empty(), damage}};
}

}  // namespace

Evidence gate_twins(CaseRun& run, const Tensors& inputs, int fixture) {
  const std::string activity = fmt::format("gating fixture {}", fixture);
  const NamedRange range(run.device, activity);
  run.workspace.set_inputs(inputs);
  Evidence evidence{run.workspace.spec, inputs, {}};
  std::vector<Twin*> ran;
  for (Twin& twin : run.twins) {
    Tensors outputs;
    const bool finished = run.attempt(twin, activity, [&] {
      twin.prepared->reset();
      twin.call();
      run.device.synchronize();
      twin.prepared->run_probes();
      outputs = twin.prepared->download_outputs();
    });
    if (!finished) continue;
    run.add_gate(twin, fixture, damage_gate("guard_bytes", twin.prepared->guard_damage()));
    run.add_gate(twin, fixture, damage_gate("inputs_unchanged", twin.prepared->input_damage()));
    share_equal_outputs(outputs, evidence.twins);
    evidence.twins.push_back(
        {twin.record->name, twin.record->variant, twin.record->deterministic, std::move(outputs)});
    ran.push_back(&twin);
  }
  const auto results = run_gates(run.problem, evidence);
  for (std::size_t i = 0; i < ran.size(); ++i) {
    for (const GateRecord& gate : results[i]) run.add_gate(*ran[i], fixture, gate);
  }
  return evidence;
}

}  // namespace kernelproof
