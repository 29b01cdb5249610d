#include "bench/protocol/case_run.hpp"

#include <algorithm>

#include "bench/protocol/proof/checks.hpp"
#include "bench/protocol/proof/unseen.hpp"
#include "core/failure.hpp"
#include "core/text/text.hpp"

namespace kernelproof {

void CaseRun::fail(Twin& twin, const std::string& reason) {
  if (!twin.passing()) return;
  twin.record->status = Status::fail;
  twin.record->reason = reason;
  workspace.observer.twin_failed(*twin.record);
}

void CaseRun::fail_variant(Twin& twin, const std::string& activity, const WrongCall& fault) {
  record.gates[twin.record->name][std::to_string(fixture)].push_back(
      {fault.gate, {false, fault.what()}});
  for (Twin& each : twins) {
    if (each.variant == twin.variant) fail(each, fmt::format("{}: {}", activity, fault.what()));
  }
}

bool CaseRun::attempt(Twin& twin, const std::string& activity,
                      const std::function<void()>& action) {
  if (!twin.passing()) return false;
  workspace.observer.doing(twin.record->name, activity);
  const NamedRange range(device, twin.record->name);
  try {
    device.serve(twin.record->variant);
    action();
  } catch (const DeviceLost&) {
    throw;
  } catch (const WrongCall& fault) {
    fail_variant(twin, activity, fault);
  } catch (const Unavailable& error) {
    device.recover();
    twin.record->status = Status::unavailable;
    twin.record->reason = error.what();
  } catch (const std::exception&) {
    device.recover();
    const Failure failure = Failure::current();
    twin.record->lacked_memory = failure.kind == Failure::Kind::resource;
    fail(twin, fmt::format("{}: {}", activity, failure.message));
  }
  device.serve("");
  if (!twin.passing() && twin.prepared) {  // Or the next twin could be blamed too.
    workspace.set_inputs(gated_inputs);
    twin.prepared->reset();
  }
  workspace.observer.doing("", activity);
  return twin.passing();
}

void CaseRun::add_gate(Twin& twin, int of_fixture, GateRecord gate) {
  if (!gate.finding.passed) {
    const bool is_declared = problem.stress && gate.name == problem.gates[0].name;
    const std::string place = !is_declared
                                  ? fmt::format("gate {}, fixture {}", gate.name, of_fixture)
                              : of_fixture == 0 ? "wrong on the given inputs"
                                                : "wrong on a second set of inputs";
    fail(twin, fmt::format("{}: {}", place, gate.finding.message));
  }
  gate.finding.tolerances.clear();  // They may hold on to the reference's results.
  record.gates[twin.record->name][std::to_string(of_fixture)].push_back(std::move(gate));
}

void CaseRun::add_note(const std::string& note) {
  if (std::ranges::count(record.notes, note) == 0) record.notes.push_back(note);
}

bool CaseRun::is_long(double call_us) const {
  return call_us >= 10'000 ||
         stands_alone(
             {.call_us = call_us, .is_past_cache = is_past_cache(workspace.spec, device.info())});
}

std::vector<Twin*> CaseRun::passing_twins() {
  std::vector<Twin*> passing;
  for (Twin& twin : twins) {
    if (twin.passing()) passing.push_back(&twin);
  }
  return passing;
}

Subject CaseRun::subject_of(Twin& twin) {
  const bool is_unseen = record.proof.timed_on_unseen;
  return {.call = twin.call,
          .restore = [&twin](double expected_us) { twin.prepared->restore(expected_us); },
          .call_us = twin.call_us,
          .batch = is_unseen ? 0 : twin.record->batch,
          .can_hold = twin.can_hold,
          .lost_holds = twin.lost_holds,
          .cold = settings.cache == "cold",
          .also_cold = settings.also_cold,
          .is_past_cache = is_past_cache(workspace.spec, device.info()),
          .poison =
              [this, &twin, is_unseen] {
                if (is_unseen) load_unseen_input(*this, twin);
                twin.prepared->poison();
              },
          .check =
              [this, &twin](int calls) {
                make_checks(*this, twin, calls == 1 ? Moment::single_call : Moment::batch);
              },
          .note_hold = [&count = twin.record->unblocked_rounds](
                           bool was_held) { count = std::max(count, 0) + (was_held ? 0 : 1); }};
}

Call make_call(Device& device, PreparedVariant& prepared, Mode mode) {
  if (mode == Mode::graph) return prepared.capture().replay;
  return [&device, &prepared] { device.enqueue(prepared.launch()); };
}

}  // namespace kernelproof
