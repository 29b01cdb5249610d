// The stress inputs. Their times decide nothing, since an honest kernel may be slow on them.
#include "bench/protocol/proof/other_inputs.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/gates/user_code.hpp"

namespace kernelproof {
namespace {

void try_stress(CaseRun& run, const Stress& stress) {
  const std::vector<Twin*> twins = run.passing_twins();
  Evidence evidence{run.workspace.spec, stress.inputs, {}};
  call_twins(run, twins, evidence, check::stress, "on " + stress.phrase);
  const GateResults results = run_gates(run.problem, {stress.gate}, evidence);
  for (std::size_t i = 0; i < results.size(); ++i) {
    Twin& twin = twin_of(run, evidence.twins[i]);
    if (const GateRecord* failed = first_failure(results[i])) {
      run.fail_variant(twin, "wrong on " + stress.phrase,
                       WrongCall(check::stress, failed->finding.message));
    }
  }
  for (Twin* twin : twins) {
    TwinRecord& record = *twin->record;
    ++run.record.proof.checks[check::stress][record.name];
    if (record.status == Status::fail)
      record.reason += (record.reason.back() == '.' ? " " : ". ") + stress.advice;
  }
  run.record.proof.stress[stress.name] = stress.changed;
}

}  // namespace

void stress_twins(CaseRun& run) {
  if (!run.problem.stress) return;
  const NamedRange range(run.device, "stress inputs");
  const std::size_t kinds = run.settings.no_stress ? 0 : Stress::kinds;
  for (std::size_t kind = 0; kind < kinds && !run.passing_twins().empty(); ++kind) {
    run.workspace.observer.doing("", "making a stress input");
    const std::optional<Stress> stress = call_user_code(run.problem, "making a stress input", [&] {
      return run.problem.stress(run.workspace.spec, run.gated_inputs, kind);
    });
    if (stress) try_stress(run, *stress);
  }
  run.record.proof.lacks_stress =
      run.record.proof.stress.empty() && coarsest_type(run.workspace.spec, is_read);
}

}  // namespace kernelproof
