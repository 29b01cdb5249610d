#include "driver/processes.hpp"

#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// What not every process has measured is dropped.
void put_before(std::vector<Series>& all, const std::vector<Series>& earlier) {
  std::erase_if(all, [&](const Series& own) { return find_named(earlier, own.name) == nullptr; });
  for (Series& own : all) {
    const std::vector<double>& values = find_named(earlier, own.name)->values;
    own.values.insert(own.values.begin(), values.begin(), values.end());
  }
}

void join_samples(CaseRecord& record, const CaseRecord& earlier) {
  for (const auto list :
       {&CaseRecord::samples, &CaseRecord::baselines, &CaseRecord::steps, &CaseRecord::counters}) {
    for (Samples& own : record.*list) {
      if (list != &CaseRecord::baselines && !record.passes(own.name)) continue;
      const Samples* found = find_named(earlier.*list, own.name);
      const Samples before = found != nullptr ? *found : Samples{};
      put_before(own.series, before.series);
      own.order.insert(own.order.begin(), before.order.begin(), before.order.end());
    }
  }
  put_before(record.conditions, earlier.conditions);
  record.rounds += earlier.rounds;
  record.processes += earlier.processes;
}

void join_proofs(CaseRecord& record, const CaseRecord& earlier) {
  for (TwinRecord& twin : record.twins) {
    const TwinRecord& before = *find_named(earlier.twins, twin.name);
    twin.checked_calls += before.checked_calls;
    if (twin.unblocked_rounds >= 0) twin.unblocked_rounds += std::max(before.unblocked_rounds, 0);
  }
  for (const auto& [name, counts] : earlier.proof.checks) {
    if (name == check::stress) continue;  // It counts the inputs, which are the same in each.
    for (const auto& [twin, count] : counts) record.proof.checks[name][twin] += count;
  }
  for (const WeakPoint& point : earlier.proof.weak) record.proof.add_weak(point);
  for (const std::string& note : earlier.notes) {
    if (std::ranges::count(record.notes, note) == 0) record.notes.push_back(note);
  }
}

// Returns a twin that fared otherwise before, if one did. One that failed then has failed for good.
std::string reconcile(CaseRecord& record, const CaseRecord& earlier) {
  std::string unlike;
  for (TwinRecord& twin : record.twins) {
    const TwinRecord& before = *find_named(earlier.twins, twin.name);
    const bool has_entered = find_named(record.samples, twin.name) != nullptr;
    if (twin.status == before.status &&
        (has_entered == (find_named(earlier.samples, twin.name) != nullptr)))
      continue;
    if (unlike.empty() || twin.status == Status::fail) unlike = twin.name;
    if (before.status != Status::fail || twin.status == Status::fail) continue;
    twin.status = Status::fail;
    twin.reason = "in an earlier process: " + before.reason;
  }
  if (record.status != Status::error) record.conclude();
  return unlike;
}

// The earlier ones stay if they failed, or did not match the nodes, or if there are no later ones.
void keep_replays(CaseRecord& record, CaseTraces& traces, const CaseRecord& earlier,
                  const CaseTraces& earlier_traces) {
  for (CapturedGraph& capture : traces.captures) {
    const auto before =
        std::ranges::find(earlier_traces.captures, capture.twin, &CapturedGraph::twin);
    if (before == earlier_traces.captures.end() || before->replays.empty()) continue;
    const GraphRecord& graph = earlier.graphs.at(capture.twin);
    const bool was_sound = earlier.passes(capture.twin) && !std::isnan(graph.critical_path_us);
    if (!capture.replays.empty() && (was_sound || !record.passes(capture.twin))) continue;
    record.graphs[capture.twin] = graph;
    capture = *before;
  }
}

}  // namespace

bool wants_process(const CaseRecord& record, const Settings& settings) {
  return record.processes < settings.processes &&
         std::ranges::count(record.twins, Status::pass, &TwinRecord::status) > 0;
}

bool CaseProcesses::add(CaseRecord record, CaseTraces traces) {
  const std::optional<CaseRecord> earlier = std::exchange(joined_, std::move(record));
  const CaseTraces earlier_traces = std::exchange(traces_, std::move(traces));
  if (!earlier) return wants_process(*joined_, settings_);
  keep_replays(*joined_, traces_, *earlier, earlier_traces);
  joined_->stopped_by = earlier->stopped_by;
  if (const std::string unlike = reconcile(*joined_, *earlier); !unlike.empty()) {
    joined_->notes.push_back(
        fmt::format("only process {} of {} is kept, since {} fared otherwise in it than before",
                    earlier->processes + 1, settings_.processes, unlike));
    return false;
  }
  // Once a process has had to use unseen inputs, the times before it were flattered.
  if (joined_->proof.timed_on_unseen == earlier->proof.timed_on_unseen) {
    join_samples(*joined_, *earlier);
    join_proofs(*joined_, *earlier);
    if (earlier->proof.timed_on_unseen) joined_->proof.unseen = earlier->proof.unseen;
  }
  return wants_process(*joined_, settings_);
}

void CaseProcesses::hand_on(Precedent& precedent) const {
  for (const TwinRecord& twin : joined_->twins) precedent.batches[twin.name] = twin.batch;
  precedent.timed_on_unseen = joined_->proof.timed_on_unseen;
}

}  // namespace kernelproof
