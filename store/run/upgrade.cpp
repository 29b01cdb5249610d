#include "store/run/upgrade.hpp"

#include <algorithm>
#include <utility>

namespace kernelproof {
namespace {

// Both the batch and the blocker followed from a call's launches, of which a queue holds this many.
constexpr int queue_length = 512;

void upgrade_twin(TwinRecord& twin, const CaseRecord& record, const Json& stored) {
  const auto graph = record.graphs.find(twin_name(twin.variant, Mode::graph));
  const int launches = graph != record.graphs.end() ? graph->second.nodes : 0;
  // A call's cost has shortened the batch for as long as the clock's tick has been stored.
  const int largest = std::clamp(queue_length / std::max(launches, 1), 1, 32);
  twin.batch_was_given =
      twin.batch < (record.host_tick_ns > 0 ? 1 : largest) || twin.batch > largest;
  const Series* times = record.series_of(twin.name, metric::host_single);
  if (stored.find("unblocked_rounds") == nullptr && record.device.backend == "cuda" &&
      !record.graphs.empty() && times != nullptr) {
    const bool was_blocked = twin.mode == Mode::graph || (launches > 0 && launches <= queue_length);
    twin.unblocked_rounds = was_blocked ? 0 : static_cast<int>(times->values.size());
  }
}

// A round had up to six single calls, and a blocker that gave up added two in all.
void count_checks(CaseRecord& record) {
  const bool in_place =
      std::ranges::count(record.problem.spec.buffers, Role::inout, &Buffer::role) > 0;
  for (const TwinRecord& twin : record.twins) {
    record.proof.checks[check::timed_calls][twin.name] =
        static_cast<int>(std::min<std::int64_t>(twin.checked_calls, 6LL * record.rounds + 2));
    if (!in_place) record.proof.checks[check::batch_ends][twin.name] = record.rounds;
  }
}

}  // namespace

RunRecord upgraded(RunRecord record, const Json& stored) {
  if (stored.find("library_build") != nullptr) return record;
  // The harness's own build stood for the program's, and a requeued shard kept its first device.
  record.library_build = std::exchange(record.compiler, "unknown") + " " +
                         std::exchange(record.compiler_flags, "unknown");
  record.may_have_moved = !record.shard.sweep_cases.empty();
  return record;
}

CaseRecord upgraded(CaseRecord record, const Json& stored) {
  if (!record.functions.empty() && record.problem.spec.buffers.empty())
    record.kind = CaseKind::functions;
  if (!record.has_gates() || record.status == Status::error) return record;
  if (!record.proof.timed_calls_checked && (record.host_tick_ns > 0 || !record.settings.empty()))
    throw InputError("its record of the proof is missing");
  if (record.proof.timed_calls_checked && record.proof.checks.empty()) count_checks(record);
  for (TwinRecord& twin : record.twins)
    upgrade_twin(twin, record, stored.at("twins").at(twin.name));
  return record;
}

}  // namespace kernelproof
