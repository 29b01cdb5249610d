#include "bench/protocol/case_run.hpp"

#include <algorithm>

#include "core/text/text.hpp"

namespace kernelproof {

void CaseRun::fail(Twin& twin, const std::string& reason) {
  if (!twin.passing()) return;
  twin.record->status = Status::fail;
  twin.record->reason = reason;
  observer.twin_failed(*twin.record);
}

bool CaseRun::attempt(Twin& twin, const std::string& activity,
                      const std::function<void()>& action) {
  if (!twin.passing()) return false;
  observer.doing(twin.record->name, activity);
  const NamedRange range(device, twin.record->name);
  try {
    action();
  } catch (const DeviceLost&) {
    throw;
  } catch (const ResourceError&) {
    throw;
  } catch (const Unavailable& error) {
    device.recover();
    twin.record->status = Status::unavailable;
    twin.record->reason = error.what();
  } catch (const std::exception& error) {
    device.recover();
    fail(twin, fmt::format("{}: {}", activity, error.what()));
  }
  observer.doing("", activity);
  return twin.passing();
}

void CaseRun::add_gate(Twin& twin, int fixture, const GateRecord& gate) {
  record.gates[twin.record->name][std::to_string(fixture)].push_back(gate);
  if (!gate.finding.passed) {
    fail(twin, fmt::format("gate {}, fixture {}: {}", gate.name, fixture, gate.finding.message));
  }
}

void CaseRun::add_note(const std::string& note) {
  if (std::ranges::count(record.notes, note) == 0) record.notes.push_back(note);
}

Call make_call(Device& device, const PreparedVariant& prepared, Mode mode) {
  if (mode == Mode::graph) return device.capture(prepared.launch()).replay;
  return [&device, &prepared] { device.enqueue(prepared.launch()); };
}

}  // namespace kernelproof
