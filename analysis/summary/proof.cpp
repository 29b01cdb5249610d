#include "analysis/summary/proof.hpp"

#include <algorithm>

#include "core/text/fields.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

std::int64_t checked_calls(const CaseRecord& record) {
  std::int64_t calls = 0;
  for (const TwinRecord& twin : record.twins)
    calls += twin.status == Status::pass ? twin.checked_calls : 0;
  return calls;
}

void say(std::vector<std::string>& list, bool applies, std::string phrase) {
  if (applies) list.push_back(std::move(phrase));
}

std::string cases_text(const std::vector<std::string>& names) {
  return names.size() > 3 ? count_of(std::ssize(names), "case") : list_text(names);
}

}  // namespace

std::vector<WeakPoint> weak_points(const CaseRecord& record) {
  ProofRecord all;
  if (!record.has_gates()) {
    all.add_weak(weak_point(Weakness::unchecked, "", "",
                            "the results of Google Benchmark functions are unchecked"));
  } else if (!record.problem.has_reference) {
    all.add_weak(
        weak_point(Weakness::no_reference, "", "",
                   "no reference was used, so the variants were only held against each other"));
  }
  for (const WeakPoint& point : record.proof.weak) all.add_weak(point);
  for (const FirstSight& sight : record.proof.first_sight) {
    if (!record.passes(sight.name) || !(sight.ratio() >= FirstSight::weak_ratio)) continue;
    const std::string& variant = find_named(record.twins, sight.name)->variant;
    all.add_weak(weak_point(
        Weakness::may_remember, variant, "",
        fmt::format(
            "{} may remember its results: a new input takes {:.1f} times as long as its repeat",
            variant, sight.ratio())));
  }
  std::erase_if(all.weak, [&](const WeakPoint& point) {
    return std::ranges::none_of(record.twins, [&](const TwinRecord& twin) {
      return twin.status == Status::pass && point.concerns(twin.variant);
    });
  });
  return all.weak;
}

std::vector<std::string> weak_reasons(const CaseRecord& record) {
  std::vector<std::string> reasons;
  for (const WeakPoint& point : weak_points(record)) reasons.push_back(point.reason);
  return reasons;
}

std::string weak_sentence(const CaseRecord& record) {
  const std::vector<std::string> reasons = weak_reasons(record);
  return reasons.empty() ? "" : fmt::format("Weak proof: {}.", fmt::join(reasons, "; "));
}

bool has_weak_proof(const CaseRecord& record, const std::string& variant) {
  return std::ranges::any_of(weak_points(record),
                             [&](auto& point) { return point.concerns(variant); });
}

Json proof_json(const CaseRecord& record) {
  Json::Object tolerances;
  for (const AppliedTolerance& each : record.proof.tolerances) {
    tolerances.emplace_back(each.name, Json::Object{{"absolute", each.allowed.absolute},
                                                    {"relative", each.allowed.relative}});
  }
  Json::Object ratios;
  for (const UnseenTimes& twin : record.proof.unseen) ratios.emplace_back(twin.name, twin.ratio());
  return Json::Object{{"rule", record.proof.rule},
                      {"stress", to_json(record.proof.stress)},
                      {"unseen_ratios", std::move(ratios)},
                      {"timed_on_unseen", record.proof.timed_on_unseen},
                      {"unguarded", to_json(record.proof.unguarded)},
                      {"unjudged", to_json(record.proof.unjudged)},
                      {"timed_calls_checked", checked_calls(record)},
                      {"tolerances", std::move(tolerances)},
                      {"weak", to_json(weak_reasons(record))}};
}

void ProofTally::add(const CaseSummary& summary, Witness witness) {
  const CaseRecord& record = *summary.record;
  if (summary.twins.empty()) return;
  if (!record.has_gates()) {
    functions_ += std::ssize(summary.twins);
    return;
  }
  Counts& of_outputs = witness == Witness::not_rechecked ? recorded_ : proved_;
  (record.problem.has_reference ? of_outputs.held_to_reference : of_outputs.held_to_each_other) +=
      std::ssize(summary.twins);
  Counts& of_calls = witness == Witness::run ? proved_ : recorded_;
  of_calls.checked_calls += checked_calls(record);
  for (const auto& tried : record.proof.stress) of_calls.stress.insert(tried.first);
  if (record.proof.lacks_stress) unstressed_.push_back(record.name());
  unjudged_.insert(record.proof.unjudged.begin(), record.proof.unjudged.end());
  has_unguarded_ |= !record.proof.unguarded.empty();
  bool has_unchecked_batches = false;
  for (const TimingSummary& twin : summary.twins) {
    proved_.traced += find_named(record.gates_of(twin.name, 0), "trace") != nullptr ? 1 : 0;
    // It has a critical path only if its replays' records and its nodes all match.
    if (record.graphs.contains(twin.name)) {
      const GraphRecord& graph = record.graphs.at(twin.name);
      proved_.ordered += graph.edges > 0 && !std::isnan(graph.critical_path_us) ? 1 : 0;
    }
    if (find_named(record.twins, twin.name)->batch < 2 || !record.proof.timed_calls_checked ||
        record.proof.timed_on_unseen)
      continue;
    (record.proof.times_made(check::batch_ends, twin.name) > 0 ? has_batch_ends_
                                                               : has_unchecked_batches) = true;
  }
  if (has_unchecked_batches) in_place_.push_back(record.name());
  if (!record.proof.timed_calls_checked) unchecked_.push_back(record.name());
  if (!weak_points(record).empty()) weak_.push_back(record.name());
  if (!summary.impossible.empty()) impossible_.push_back(record.name());
}

void ProofTally::add(const StoredRun& run) {
  for (const CaseRecord& record : run.cases)
    run.flat ? add_ungated() : add(summarize_case(record, run.record.settings));
}

std::vector<std::string> ProofTally::Counts::phrases() const {
  std::vector<std::string> said;
  say(said, held_to_reference > 0, "right outputs from " + count_of(held_to_reference, "twin"));
  say(said, held_to_each_other > 0,
      fmt::format("agreement among {} without a reference", count_of(held_to_each_other, "twin")));
  say(said, !stress.empty(),
      fmt::format("right outputs on stress inputs ({})", fmt::join(stress, ", ")));
  say(said, checked_calls > 0, "the results of " + count_of(checked_calls, "timed single call"));
  say(said, traced > 0, "the task order of " + count_of(traced, "twin"));
  say(said, ordered > 0, fmt::format("the order of the nodes in {}", count_of(ordered, "graph")));
  return said;
}

ProofStatement ProofTally::statement() const {
  ProofStatement said{proved_.phrases(), {}, recorded_.phrases()};
  say(said.proved, said.proved.empty(), "nothing");
  say(said.not_proved, functions_ > 0,
      fmt::format("the results of {}, which nothing checks",
                  count_of(functions_, "Google Benchmark function")));
  say(said.not_proved, !weak_.empty(),
      fmt::format("that the kernels of {} did their work, since the proof is weak",
                  cases_text(weak_)));
  say(said.not_proved, !unstressed_.empty(),
      fmt::format("that the kernels of {} are right on stress inputs, of which none was tried",
                  cases_text(unstressed_)));
  say(said.not_proved, !unjudged_.empty(),
      fmt::format("the parts of the results that were left out: {}", fmt::join(unjudged_, ", ")));
  say(said.not_proved, has_unguarded_,
      "that no write went past a result that a function allocates itself, which has no guard "
      "bytes");
  say(said.not_proved, !impossible_.empty(),
      fmt::format("the times of {}, which are too fast for the bytes that are stated",
                  cases_text(impossible_)));
  say(said.not_proved, !unchecked_.empty(),
      "that the timed calls were right: the version that made this run did not check them");
  say(said.not_proved, ungated_cases_ > 0,
      "that the timed calls were right: these files have no record of that");
  say(said.not_proved, !in_place_.empty(),
      fmt::format("the batches of {}, which work in place and are never checked",
                  cases_text(in_place_)));
  say(said.not_proved, has_batch_ends_,
      "the calls inside a batch, which is checked only at its end");
  return said;
}

}  // namespace kernelproof
