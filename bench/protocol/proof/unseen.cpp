#include "bench/protocol/proof/unseen.hpp"

#include <kernelproof/random.hpp>

#include "bench/protocol/proof/inspection.hpp"
#include "bench/protocol/proof/other_inputs.hpp"
#include "core/system/parallel.hpp"
#include "core/system/sha256.hpp"
#include "core/vectors/memory_loops.hpp"
#include "reference/gates/fixtures.hpp"

namespace kernelproof {
namespace {

constexpr int seeds_tried = 8;

std::string hash_inputs(const Case& spec, const Tensors& inputs) {
  std::string hashes;
  for (const Buffer& buffer : spec.buffers) {
    if (buffer.role == Role::input || buffer.role == Role::inout)
      hashes += sha256_of(inputs.at(buffer.name).bytes());
  }
  return sha256_of(std::as_bytes(std::span(hashes)));
}

// Enough to tell inputs apart. Two that it confuses would only cost another seed.
Checksums input_sums(const CaseRun& run, const Tensors& inputs) {
  Checksums sums;
  for (const Buffer& buffer : run.workspace.spec.buffers) {
    if (buffer.role != Role::input && buffer.role != Role::inout) continue;
    const Tensor& input = inputs.at(buffer.name);
    if (site_of(input) != on_host) {
      const Extent words{address_of(input), input.byte_count() / 4 * 4};
      sums.push_back(run.device.checksums({&words, 1})[0]);
      continue;
    }
    const auto bytes = input.bytes();
    const auto parts = Parts(std::ssize(bytes)).map([&](std::size_t begin, std::size_t end) {
      return checksum(bytes.subspan(begin, end - begin), 0);
    });
    sums.push_back(checksum(std::as_bytes(std::span(parts)), 0));
  }
  return sums;
}

std::string fault_of(const GateRecord& failed, bool is_stale) {
  return is_stale ? "it gave the earlier input's result, as a kernel does that keeps a result by "
                    "its address"
                  : failed.finding.message;
}

}  // namespace

std::optional<Tensors> unseen_inputs(CaseRun& run) {
  const Workspace& workspace = run.workspace;
  if (run.seen_inputs.empty()) run.seen_inputs = {input_sums(run, run.gated_inputs)};
  if (run.seen_inputs.size() == 1 && run.seeds > 0) return std::nullopt;
  for (int tries = 0; tries < seeds_tried; ++tries) {
    workspace.observer.calling(0);
    const auto seed =
        static_cast<std::int64_t>(Random(run.settings.seed, "unseen", run.seeds++).next() >> 1);
    Tensors inputs = make_fixture(run.problem, workspace.spec, workspace.constants, seed, 0);
    // The same input has another sum at another site.
    const bool is_gated = std::ranges::all_of(inputs, [&](const auto& input) {
      return same_bits(input.second, run.gated_inputs.at(input.first));
    });
    if (!is_gated && run.seen_inputs.insert(input_sums(run, inputs)).second) return inputs;
  }
  run.record.proof.add_weak(weak_point(
      Weakness::no_new_inputs, "", "",
      "the inputs do not change with the seed, so a kernel that remembers its results would pass"));
  return std::nullopt;
}

void gate_new_input(CaseRun& run) {
  const NamedRange range(run.device, "unseen inputs");
  run.workspace.observer.doing("", "making a new input");
  const std::optional<Tensors> inputs =
      run.passing_twins().empty() ? std::nullopt : unseen_inputs(run);
  if (!inputs) return;
  // The timed inputs are needed no more, and may be large.
  run.workspace.set_inputs(run.gated_inputs = *inputs);
  run.other_inputs.reset();
  Evidence evidence{run.workspace.spec, *inputs, {}};
  const std::vector<bool> is_stale =
      call_twins(run, run.passing_twins(), evidence, unseen_gate, "on a new input");
  const GateResults results = run_gates(run.problem, evidence);
  const std::string hash = hash_inputs(evidence.spec, *inputs);
  for (std::size_t i = 0; i < results.size(); ++i) {
    Twin& twin = twin_of(run, evidence.twins[i]);
    run.record.proof.new_input_sha256[twin.record->name + " 0"] = hash;
    const GateRecord* failed = first_failure(results[i]);
    if (failed == nullptr) continue;
    run.fail_variant(twin, "wrong on a new input",
                     WrongCall(unseen_gate, fault_of(*failed, is_stale[i])));
  }
}

void load_unseen_input(CaseRun& run, Twin& twin) {
  const Tensors inputs = unseen_inputs(run).value_or(run.gated_inputs);
  // Making an input leaves the code cold.
  if (!run.is_long(twin.call_us)) untimed_call(run.device, run.subject_of(twin));
  twin.prepared->load(inputs);
}

void check_unseen_call(CaseRun& run, Twin& twin) {
  Inspection found = inspect_result(run.device, *twin.prepared);
  if (const GateRecord* failed = first_failure(found.gates))
    throw WrongCall(unseen_gate, failed->finding.message);
  Evidence evidence{
      run.workspace.spec, run.workspace.inputs, {twin.with_outputs(std::move(found.outputs))}};
  if (!run.problem.has_reference) {  // Its gates need the other twins' outputs too.
    std::vector<Twin*> others = run.passing_twins();
    std::erase(others, &twin);
    call_twins(run, others, evidence, unseen_gate, "on a new input");
    run.workspace.observer.doing(twin.record->name, "on a new input");
  }
  const GateResults results = run_gates(run.problem, evidence);
  if (const GateRecord* failed = first_failure(results[0]))
    throw WrongCall(unseen_gate, "wrong on a new input: " +
                                     fault_of(*failed, twin.gated.right_sums.contains(found.sums)));
  twin.prepared->load(run.gated_inputs);
}

}  // namespace kernelproof
