#include "bench/protocol/protocol.hpp"

#include <algorithm>

#include "core/text/text.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/gates/user_code.hpp"
#include "store/run/case_file.hpp"
#include "store/run/evidence_file.hpp"

namespace kernelproof {
namespace {

// Twins come in pairs. A variant that is wrong before the rounds is not timed at all.
void fail_siblings(CaseRun& run) {
  for (std::size_t i = 0; i < run.twins.size(); ++i) {
    const TwinRecord& sibling = *run.twins[i ^ 1].record;
    if (sibling.status == Status::fail) {
      run.fail(run.twins[i], fmt::format("not timed, since {} failed", sibling.name));
    }
  }
}

void conclude(CaseRun& run) {
  std::vector<std::string> failed;
  for (const TwinRecord& twin : run.record.twins) {
    if (twin.status == Status::fail) failed.push_back(twin.name);
  }
  if (!failed.empty()) {
    run.record.status = Status::fail;
    run.record.reason = list_text(failed) + " failed";
  }
  run.record.libraries = run.workspace.libraries;
  run.device.annotate(run.record);
}

}  // namespace

void run_protocol(const PlannedCase& planned, std::optional<Tensors> user_tensors,
                  const Settings& settings, Device& device, const RunFolder& folder,
                  Observer& observer) {
  const Problem& problem = planned.workload->problem;
  const Case& spec = planned.spec;
  const NamedRange range(device, spec.name);
  observer.doing("", "making the fixtures");
  const auto from_user = [&](const std::vector<Role>& roles) {
    return call_user_code(problem, "taking the input",
                          [&] { return select_tensors(spec, *user_tensors, roles); });
  };
  Workspace workspace(
      device, spec,
      user_tensors ? from_user({Role::constant}) : make_constants(problem, spec, settings.seed));
  const auto seeded = [&](int fixture) {
    return make_fixture(problem, spec, workspace.constants, settings.seed, fixture);
  };
  CaseRecord record = declare_case(planned, settings, device.info());
  CaseRun run{problem, settings, device, workspace, observer, record, {}};
  for (const Variant* variant :
       select_variants(*planned.workload, settings, device.info().backend)) {
    for (const Mode mode : {Mode::stream, Mode::graph}) {
      Twin& twin = run.twins.emplace_back();
      twin.record = find_named(record.twins, twin_name(variant->name, mode));
      twin.variant = variant;
    }
  }

  EvidenceWriter tensors(folder.tensors_path(spec.name));
  std::vector<Evidence> fixtures;  // Kept only for tracing, since they are large.
  const auto gate = [&](const Tensors& inputs, int fixture) {
    Evidence evidence = gate_twins(run, inputs, fixture);
    observer.doing("", "storing the tensors");
    tensors.add(fixture, evidence);
    if (problem.task_graph) fixtures.push_back(std::move(evidence));
  };
  {
    const Tensors inputs =
        user_tensors ? from_user({Role::input, Role::inout, Role::constant}) : seeded(0);
    user_tensors.reset();
    workspace.set_inputs(inputs);
    prepare_twins(run);
    gate(inputs, 0);
  }
  fail_siblings(run);
  time_twins(run);
  gate(seeded(1), 1);
  record.tensor_sha256 = tensors.finish();
  const CaseTraces traces = problem.task_graph ? trace_twins(run, fixtures) : CaseTraces{};
  profile_twins(run);

  conclude(run);
  observer.doing("", "storing the case");
  write_case_file(folder.case_path(spec.name), record, traces);
}

}  // namespace kernelproof
