#include "tests/support/gated.hpp"

#include "bench/protocol/case_run.hpp"
#include "driver/plan/plan.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/gates/gates.hpp"
#include "tests/support/unwatched.hpp"

namespace kernelproof::test {

std::string failed_gates(Device& device, const Workload& workload, const std::string& name,
                         const Variant& variant) {
  const Case spec = plan_named_case({workload}, name).spec;
  Unwatched observer;
  Workspace workspace(device, observer, spec, make_constants(workload.problem, spec, 1));
  const Tensors inputs = make_fixture(workload.problem, spec, workspace.constants, 1, 0);
  workspace.set_inputs(inputs);
  const PreparedVariant prepared(workspace, variant);
  device.enqueue(prepared.launch());
  prepared.run_probes();
  device.synchronize();
  std::string text = prepared.guard_damage() + prepared.input_damage();
  const auto results = run_gates(
      workload.problem, {spec, inputs, {{"twin", variant.name, true, prepared.outputs()}}});
  for (const GateRecord& gate : results[0]) {
    if (!gate.finding.passed) text += gate.name + ": " + gate.finding.message + "\n";
  }
  return text;
}

}  // namespace kernelproof::test
