#include "bench/protocol/proof/other_inputs.hpp"

#include <algorithm>

#include "bench/protocol/proof/inspection.hpp"

namespace kernelproof {

std::vector<bool> call_twins(CaseRun& run, const std::vector<Twin*>& twins, Evidence& evidence,
                             const char* gate, const std::string& activity) {
  std::vector<bool> is_stale;
  for (Twin* twin : twins) {
    run.attempt(*twin, activity, [&] {
      run.workspace.set_inputs(evidence.inputs);
      Inspection found = inspect_call(run.device, *twin->prepared, [&] {
        twin->call();
        run.device.synchronize();
      });
      if (const GateRecord* failed = first_failure(found.gates))
        throw WrongCall(gate, failed->finding.message);
      twin->prepared->load(run.gated_inputs);
      share_equal_outputs(found.outputs, evidence.twins);
      evidence.twins.push_back(twin->with_outputs(std::move(found.outputs)));
      is_stale.push_back(twin->gated.right_sums.contains(found.sums));
    });
  }
  return is_stale;
}

Twin& twin_of(CaseRun& run, const TwinOutputs& outputs) {
  return *std::ranges::find(run.twins, outputs.twin,
                            [](const Twin& twin) { return twin.record->name; });
}

}  // namespace kernelproof
