#include "bench/protocol/proof/inspection.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr std::chrono::milliseconds quiet_time(25);
constexpr int most_waits = 80;

GateRecord gate_unless(const char* name, const std::string& fault) {
  return {name, {fault.empty(), fault}};
}

// What a probe writes is never timed, so it must not stand in for the call's own work.
std::string misused_probe(const BufferList& outputs, const Checksums& before,
                          const Checksums& at_end, const Checksums& probed) {
  if (at_end == before && probed != at_end)
    return "the call writes no output, and leaves them to its probe";
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (at_end[i] != before[i] && probed[i] != at_end[i])
      return fmt::format("a probe changes {} after the call has written it",
                         outputs[i]->spec().name);
  }
  return "";
}

}  // namespace

Checksums checksums_of(Device& device, const BufferList& buffers) {
  std::vector<Extent> extents(buffers.size());
  std::ranges::transform(buffers, extents.begin(), &GuardedBuffer::extent);
  return device.checksums(extents);
}

std::string late_work(Device& device, const BufferList& outputs, const Checksums& at_end) {
  const bool unfinished = std::ranges::any_of(outputs, &GuardedBuffer::has_untouched_end);
  device.wait_for_stray_work();
  Checksums now = checksums_of(device, outputs);
  // No device knows of a thread that a kernel has started.
  for (int waits = 0; (unfinished || now != at_end) && waits < most_waits; ++waits) {
    std::this_thread::sleep_for(quiet_time);
    if (const Checksums last = std::exchange(now, checksums_of(device, outputs)); last == now)
      break;
  }
  if (now == at_end) return "";
  return fmt::format(
      "{} was still being written after the call had ended, by a thread or a stream that the call "
      "does not wait for",
      outputs[std::ranges::mismatch(now, at_end).in1 - now.begin()]->spec().name);
}

Inspection inspect_call(Device& device, PreparedVariant& prepared,
                        const std::function<void()>& call) {
  const BufferList outputs = prepared.buffers({Role::output, Role::inout});
  prepared.reset();
  const Checksums before = prepared.has_probes() ? checksums_of(device, outputs) : Checksums{};
  call();
  return inspect_result(device, prepared, before);
}

Inspection inspect_result(Device& device, PreparedVariant& prepared, const Checksums& before) {
  const BufferList outputs = prepared.buffers({Role::output, Role::inout});
  prepared.collect();
  const Checksums at_end = checksums_of(device, outputs);
  const std::string late = late_work(device, outputs, at_end);
  prepared.run_probes();
  const Checksums probed = prepared.has_probes() ? checksums_of(device, outputs) : at_end;

  Inspection found{prepared.outputs(),
                   {gate_unless("guard_bytes", prepared.guard_damage()),
                    gate_unless("inputs_unchanged", prepared.input_damage())}};
  if (Finding& guards = found.gates[0].finding; guards.passed && prepared.allocates_results())
    guards.message = "only the arguments have guard bytes: it allocates its results itself";
  const std::string fault =
      late.empty() && !before.empty() ? misused_probe(outputs, before, at_end, probed) : late;
  if (!fault.empty()) found.gates.push_back(gate_unless("work_in_call", fault));
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    (probed[i] == at_end[i] ? found.of_call : found.of_probes).push_back(outputs[i]);
    if (probed[i] == at_end[i]) found.sums.push_back(at_end[i]);
  }
  return found;
}

}  // namespace kernelproof
