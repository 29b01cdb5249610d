#include "bench/protocol/case_run.hpp"
#include "bench/protocol/proof/inspection.hpp"
#include "core/text/text.hpp"
#include "reference/gates/strength.hpp"

namespace kernelproof {
namespace {

void note_probed_outputs(CaseRun& run, const Twin& twin, const BufferList& of_probes) {
  for (const GuardedBuffer* buffer : of_probes) {
    const std::string& name = buffer->spec().name;
    if (run.problem.has_probes || find_named(run.workspace.spec.buffers, name) == nullptr) continue;
    run.record.proof.add_weak(weak_point(
        Weakness::written_by_probe, twin.record->variant, name,
        fmt::format("{} writes {} in a probe, which is not timed", twin.record->variant, name)));
  }
}

// Whether a guest that failed is right once its framework launches on stream 0 too.
bool needs_default_stream(CaseRun& run, const Twin& twin) {
  const auto& guest = twin.prepared->guest();
  if (!guest || run.device.stream_handle() == 0 || !run.problem.has_reference) return false;
  try {
    const Inspection found = inspect_call(run.device, *twin.prepared, [&] {
      run.device.wait_for_stray_work();
      guest->call_on_default_stream();
      run.device.wait_for_stray_work();
    });
    const Evidence evidence{
        run.workspace.spec, run.gated_inputs, {twin.with_outputs(found.outputs)}};
    return first_failure(run_gates(run.problem, evidence)[0]) == nullptr;
  } catch (const std::runtime_error&) {
    run.device.recover();
    return false;
  }
}

}  // namespace

GatedFixture gate_twins(CaseRun& run, const Tensors& inputs, int fixture) {
  const std::string activity = fmt::format("gating fixture {}", fixture);
  const NamedRange range(run.device, activity);
  run.workspace.set_inputs(inputs);
  run.gated_inputs = inputs;
  run.fixture = fixture;
  Evidence evidence{run.workspace.spec, inputs, {}};
  std::vector<Twin*> ran;
  for (Twin& twin : run.twins) {
    Inspection found;
    const bool finished = run.attempt(twin, activity, [&] {
      found = inspect_call(run.device, *twin.prepared, [&] {
        twin.call();
        run.device.synchronize();
      });
      twin.gated = {
          found.of_call,
          {found.sums},
          checksums_of(run.device, twin.prepared->buffers({Role::input, Role::constant}))};
    });
    if (!finished) continue;
    for (const GateRecord& gate : found.gates) run.add_gate(twin, fixture, gate);
    note_probed_outputs(run, twin, found.of_probes);
    share_equal_outputs(found.outputs, evidence.twins);
    evidence.twins.push_back(twin.with_outputs(std::move(found.outputs)));
    ran.push_back(&twin);
  }
  GateResults results = run_gates(run.problem, evidence);
  for (std::size_t i = 0; i < ran.size(); ++i) {
    for (const GateRecord& gate : results[i]) run.add_gate(*ran[i], fixture, gate);
    if (first_failure(results[i]) != nullptr && needs_default_stream(run, *ran[i])) {
      ran[i]->record->reason +=
          " It is right when all work goes to stream 0, so the likely cause is a kernel that is "
          "launched there. Launch it on the framework's current stream, which in a PyTorch "
          "extension is at::cuda::getCurrentCUDAStream().";
    }
    if (ran[i]->record->deterministic) continue;
    for (const auto& [name, values] : evidence.twins[i].tensors)
      ran[i]->gated.tensors[name] = moved_to(run.device.site(), values);
    ran[i]->gated.tolerances = tolerances_of(results[i], evidence.twins[i].tensors);
  }
  return {std::move(evidence), std::move(results)};
}

}  // namespace kernelproof
