// Holds each timed call to the one that the gates passed. Nearly always a checksum settles it, and
// the rest of this file finds out what happened when it does not.
#include <algorithm>

#include "bench/protocol/proof/checks.hpp"
#include "bench/protocol/proof/inspection.hpp"
#include "bench/protocol/proof/unseen.hpp"
#include "core/text/text.hpp"
#include "reference/gates/compare.hpp"
#include "reference/gates/fixtures.hpp"
#include "reference/gates/strength.hpp"

namespace kernelproof {
namespace {

constexpr const char* timed_gate = check::timed_calls;
constexpr std::size_t most_known_results = 4096;
constexpr double recovery_us = 1500;

// Reading such a case's outputs changes which part of it stays in the cache.
bool is_near_cache_size(const CaseRun& run) {
  const std::int64_t bytes = traffic_bytes(run.workspace.spec);
  const std::int64_t cache = run.device.info().cache_bytes;
  return bytes > cache / 4 && bytes <= 2 * cache;
}

void require_same_inputs(const Twin& twin) {
  const std::string damage = twin.prepared->input_damage();
  if (!damage.empty()) throw WrongCall(timed_gate, "a call " + damage);
}

bool is_near_gated(const Gated& gated) {
  return std::ranges::all_of(gated.outputs, [&](const GuardedBuffer* buffer) {
    const Tensor values = buffer->view();
    const Tensor& right = gated.tensors.at(buffer->spec().name);
    const AppliedTolerance* tolerance = find_named(gated.tolerances, buffer->spec().name);
    return same_bits(values, right) ||
           (tolerance != nullptr && is_surely_within(values, right, *tolerance));
  });
}

std::string unwritten_part(const Buffer& buffer, const Tensor& values, const Tensors& inputs) {
  if (buffer.role == Role::inout)
    return same_bits(values, inputs.at(buffer.name))
               ? fmt::format("a call left {} as it was", buffer.name)
               : "";
  const std::size_t size = dtype_bytes(buffer.dtype);
  std::int64_t first = 0;
  std::int64_t count = 0;
  for (std::int64_t i = values.size(); i-- > 0;) {
    if (std::cmp_less(std::ranges::count(values.bytes().subspan(i * size, size), poison_byte),
                      size))
      continue;
    first = i;
    ++count;
  }
  if (count == values.size()) return fmt::format("a call left all of {} unwritten", buffer.name);
  if (count == 0 || !is_float(buffer.dtype))
    return "";  // An integer may be meant to have those bits.
  return fmt::format("a call left {} of the {} values of {} unwritten, from {} on", count,
                     values.size(), buffer.name, index_text(first, buffer.shape));
}

// Empty if the gates pass what the call left.
std::string fault_by_gates(const CaseRun& run, const Twin& twin) {
  twin.prepared->run_probes();
  Evidence evidence{
      run.workspace.spec, run.workspace.inputs, {twin.with_outputs(twin.prepared->outputs())}};
  if (!run.problem.has_reference && !twin.record->deterministic)
    evidence.twins.push_back({"the gated call", twin.record->variant, false, twin.gated.tensors});
  const GateResults results = run_gates(run.problem, evidence);
  const GateRecord* failed = first_failure(results[0]);
  if (failed == nullptr) return "";
  for (const GuardedBuffer* buffer : twin.gated.outputs) {
    const std::string part = unwritten_part(
        buffer->spec(), evidence.twins[0].tensors.at(buffer->spec().name), evidence.inputs);
    if (!part.empty()) return part + ", though the gated call had done the work";
  }
  return "a call was wrong, though the gated call was right: " + failed->finding.message;
}

void require_right_with_other_bits(const CaseRun& run, const Twin& twin, const Checksums& sums) {
  const Gated& gated = twin.gated;
  run.workspace.observer.calling(0);
  twin.prepared->collect();
  if (!twin.record->deterministic && is_near_gated(gated) &&
      checksums_of(run.device, gated.outputs) == sums)
    return;
  std::string fault = late_work(run.device, gated.outputs, sums);
  require_same_inputs(twin);
  if (fault.empty()) fault = fault_by_gates(run, twin);
  if (fault.empty() && twin.record->deterministic) {
    fault =
        "a call gave other bits than the gated call, though it passes the gates too; if that is "
        "meant, set the variant's `deterministic` to false";
  }
  if (!fault.empty()) throw WrongCall(timed_gate, fault);
}

void check_outputs(CaseRun& run, Twin& twin, bool is_single) {
  const Checksums sums = twin.prepared->result_sums(twin.gated.outputs);
  bool disturbed = is_single && (is_near_cache_size(run) || twin.prepared->guest());
  if (!twin.gated.right_sums.contains(sums)) {
    require_right_with_other_bits(run, twin, sums);
    if (twin.gated.right_sums.size() < most_known_results) twin.gated.right_sums.insert(sums);
    disturbed = true;
  }
  if (!disturbed || run.is_long(twin.call_us)) return;
  const Subject subject = run.subject_of(twin);
  if (!twin.prepared->guest()) return untimed_call(run.device, subject);
  // An interpreter's branches take several calls to recover, each prepared as a timed one is.
  const double calls = twin.call_us > 0 ? std::min(recovery_us / twin.call_us, 16.0) : 1;
  for (int i = 0; i < calls; ++i) {
    if (i > 0) twin.prepared->poison();
    untimed_call(run.device, subject);
  }
}

}  // namespace

bool check_single_call(CaseRun& run, Twin& twin) {
  run.record.proof.timed_on_unseen ? check_unseen_call(run, twin) : check_outputs(run, twin, true);
  ++twin.record->checked_calls;
  return true;
}

bool check_batch_end(CaseRun& run, Twin& twin) {
  // Each call of such a batch starts from the last one's result, which nothing has gated.
  if (!twin.prepared->buffers({Role::inout}).empty()) return false;
  check_outputs(run, twin, false);
  return true;
}

bool check_surroundings(CaseRun& run, Twin& twin) {
  if (const std::string damage = twin.prepared->guard_damage(); !damage.empty())
    throw WrongCall(timed_gate, damage);
  if (checksums_of(run.device, twin.prepared->buffers({Role::input, Role::constant})) ==
      twin.gated.input_sums)
    return true;
  require_same_inputs(twin);
  throw WrongCall(timed_gate, "an input was changed after a call had ended, and then changed back");
}

bool check_held_results(CaseRun& run, Twin& twin) {
  const auto& guest = twin.prepared->guest();
  if (!guest || run.record.proof.timed_on_unseen || !guest->facts().has_held_results) return false;
  if (!run.other_inputs) run.other_inputs = unseen_inputs(run);
  if (!run.other_inputs) return false;
  for (const Tensors& inputs : {*run.other_inputs, run.gated_inputs}) {
    twin.prepared->load(inputs);
    untimed_call(run.device, run.subject_of(twin));
  }
  check_outputs(run, twin, false);
  return true;
}

}  // namespace kernelproof
