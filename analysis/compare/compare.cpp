#include "analysis/compare/compare.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "core/text/fields.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr double suite_significance = 0.01;
constexpr double unmistakable_ratio = 2 - 1e-9;

struct Match {
  bool has_other_batches() const {
    return is_compared() && base.first(Status::pass)->batch != now.first(Status::pass)->batch;
  }
  bool has_other_timers() const {
    std::set<std::optional<bool>> ways;
    for (const Side* side : {&base, &now}) {
      for (const Timing* run : side->runs)
        ways.insert(run != nullptr ? run->blocked : std::nullopt);
    }
    return ways.contains(true) && ways.contains(false);
  }
  static bool is_on_unseen(const Side& side) {
    return std::ranges::any_of(side.runs, [](const Timing* run) {
      return run != nullptr && run->proof && run->proof->timed_on_unseen;
    });
  }
  bool is_compared() const {
    return base.first(Status::pass) != nullptr && now.first(Status::pass) != nullptr &&
           now.first(Status::fail) == nullptr;
  }

  std::string name;
  Side base;
  Side now;
};

std::vector<Match> match_by_name(const std::vector<Timings>& base,
                                 const std::vector<Timings>& now) {
  std::vector<Match> matches;
  std::unordered_map<std::string_view, std::size_t> places;
  for (const auto& [runs, side] : {std::pair{&base, &Match::base}, std::pair{&now, &Match::now}}) {
    for (std::size_t run = 0; run < runs->size(); ++run) {
      for (const Timing& timing : (*runs)[run].benchmarks) {
        const auto [place, is_new] = places.try_emplace(timing.name, matches.size());
        if (is_new) {
          matches.push_back({timing.name,
                             {std::vector<const Timing*>(base.size())},
                             {std::vector<const Timing*>(now.size())}});
        }
        (matches[place->second].*side).runs[run] = &timing;
      }
    }
  }
  return matches;
}

std::set<std::string> obstacles(const std::vector<Timings>& base, const std::vector<Timings>& now,
                                const std::vector<Match>& matches) {
  std::set<std::string> found;
  // Against all that is known so far, since not every source states every condition.
  const auto hold = [&](Conditions& known, const Conditions& stated) {
    for (const std::string& difference : differences(known, stated)) found.insert(difference);
    known.insert(stated.begin(), stated.end());
  };
  Conditions of_runs;
  for (const auto* side : {&base, &now}) {
    for (const Timings& run : *side) {
      if (run.simulated) found.insert("a run is simulated, so its times are not a GPU's");
      hold(of_runs, run.conditions);
    }
  }
  for (const Match& match : matches) {
    Conditions of_benchmark;
    for (const Side* side : {&match.base, &match.now}) {
      for (const Timing* timing : side->runs) {
        if (timing != nullptr) hold(of_benchmark, timing->conditions);
      }
    }
  }
  return found;
}

void judge_by_size(BenchmarkChange& result, const Changes& changes) {
  const double limit = std::max(unmistakable_ratio, 1 + changes.threshold_percent / 100);
  const double ratio = result.estimate.ratio.median;
  const std::string shortage =
      result.estimate.from_moments
          ? "it has no deviation, or fewer than 3 samples"
          : fmt::format(
                "it has {} and {}, and needs {} {}", result.base_samples, result.new_samples,
                result.estimate.samples_needed,
                changes.sample_kind == SampleKind::pair ? "pairs"
                : changes.metric == kernel_metric && changes.sample_kind == SampleKind::round
                    ? "launches a side"
                    : to_json(changes.sample_kind).text() + "s a side");
  const bool is_clear = (ratio >= limit || ratio <= 1 / limit) && !result.estimate.within_ticks;
  result.verdict = !is_clear   ? Change::inconclusive
                   : ratio > 1 ? Change::regression
                               : Change::improvement;
  result.reason = fmt::format("{}too few samples: {}",
                              is_clear ? "judged by its size alone, with " : "", shortage);
  result.wants_samples = true;
}

void judge(BenchmarkChange& result, const Changes& changes) {
  const Estimate& estimate = result.estimate;
  const double limit = 1 + changes.threshold_percent / 100;
  const double ratio = estimate.ratio.median;
  if (estimate.samples_needed > 0) return judge_by_size(result, changes);
  if (estimate.low >= 1 / limit && estimate.high <= limit) {
    result.verdict = Change::same;
  } else if (ratio > limit && estimate.low > 1) {
    result.verdict = Change::regression;
  } else if (ratio < 1 / limit && estimate.high < 1) {
    result.verdict = Change::improvement;
  } else {
    result.verdict = Change::inconclusive;
    result.wants_samples = !estimate.within_ticks;
    result.reason =
        estimate.within_ticks
            ? "the times differ by at most two ticks of the clock, which is too coarse for them"
        : estimate.machine_may_explain
            ? "the machine itself may have changed as much between the two runs; `ab` would tell"
            : "its interval reaches past the threshold; more samples would tell";
  }
}

// The same kernel can take several times as long on unseen inputs as on a repeated one.
void weigh_inputs(BenchmarkChange& result, const Match& match) {
  const bool now_is = Match::is_on_unseen(match.now);
  const double ratio = result.estimate.ratio.median;
  if (now_is == Match::is_on_unseen(match.base) ||
      result.verdict != (now_is ? Change::regression : Change::improvement) ||
      std::max(ratio, 1 / ratio) >= UnseenTimes::failing_ratio)
    return;
  result.verdict = Change::inconclusive;
  result.reason = fmt::format("only {} was timed on unseen inputs, which may explain that",
                              now_is ? "the new side" : "the base");
}

void weigh_proofs(BenchmarkChange& result, const Match& match) {
  const auto terms_of = [](const Side& side) {
    std::vector<const ProofTerms*> all;
    for (const Timing* run : side.runs) {
      if (run != nullptr && run->proof) all.push_back(&*run->proof);
    }
    return all;
  };
  bool may_be_idle = false;
  for (const ProofTerms* now : terms_of(match.now)) {
    may_be_idle |= admits_no_work(*now);
    for (const ProofTerms* base : terms_of(match.base)) {
      if (result.is_loosened) continue;
      if (const auto found = weakenings(*base, *now); !found.empty()) result.weakened = found;
      result.is_loosened = !loosenings(*base, *now).empty();
    }
  }
  std::set<std::string> seen;
  for (const Side* side : {&match.now, &match.base}) {
    for (const ProofTerms* terms : terms_of(*side)) {
      for (const WeakPoint& point : terms->weak) {
        if (seen.insert(point.name).second)
          result.weak.push_back((side == &match.base ? "in the base, " : "") + point.reason);
      }
    }
  }
  if (result.verdict != Change::improvement || (result.weakened.empty() && !may_be_idle)) return;
  result.verdict = Change::inconclusive;
  result.reason = fmt::format("it takes less time, but under a {} proof",
                              result.weakened.empty() ? "weak" : "weaker");
}

// What many benchmarks share is said once.
void note_proofs(Changes& changes) {
  std::map<std::string, std::vector<std::string>> names_by_note;
  for (const BenchmarkChange& result : changes.results) {
    for (const std::string& change : result.weakened) names_by_note[change].push_back(result.name);
    if (!result.weak.empty())
      names_by_note[fmt::format("weak proof: {}", fmt::join(result.weak, "; "))].push_back(
          result.name);
  }
  for (const auto& [note, names] : names_by_note)
    changes.notes.push_back(fmt::format("{}, {}", benchmarks_text(names), note));
}

std::string commits_of(const std::vector<Timings>& runs) {
  std::set<std::string> commits;
  for (const Timings& run : runs) commits.insert(run.commit);
  commits.erase("");
  return fmt::format("{}", fmt::join(commits, ", "));
}

std::string devices_of(const std::vector<Timings>& runs) {
  std::set<std::string> devices;
  const auto add = [&](const Conditions& conditions) {
    if (conditions.contains("device")) devices.insert(conditions.at("device"));
  };
  for (const Timings& run : runs) {
    add(run.conditions);
    for (const Timing& timing : run.benchmarks) add(timing.conditions);
  }
  return fmt::format("{}", fmt::join(devices, ", "));
}

void note_methods(Changes& changes, const std::vector<Match>& matches) {
  std::vector<std::string> other_timers;
  std::vector<std::string> by_moments;
  std::map<std::string, std::vector<std::string>> by_precision;
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const Timing* now = matches[i].now.first(Status::pass);
    if (now != nullptr && now->proof && !now->proof->computes_in.empty())
      by_precision[now->proof->computes_in].push_back(matches[i].name);
    if (matches[i].has_other_timers()) other_timers.push_back(matches[i].name);
    if (changes.results[i].estimate.from_moments) by_moments.push_back(matches[i].name);
  }
  for (const auto& [precision, names] : by_precision)
    changes.notes.push_back(fmt::format("{}, computed in {}", benchmarks_text(names), precision));
  if (!other_timers.empty()) {
    changes.notes.push_back(benchmarks_text(other_timers) +
                            ", timed both with and without the CUDA blocker: a time without it "
                            "includes the gaps between launches");
  }
  if (!by_moments.empty()) {
    changes.notes.push_back(benchmarks_text(by_moments) +
                            ", judged by mean, deviation and count, since a file has no samples: "
                            "the ratio is that of the means");
  }
}

std::string why_none_compared(const std::vector<Timings>& base, const std::vector<Timings>& now) {
  for (const Timings* run : {&base.front(), &now.front()}) {
    const std::vector<Timing>& all = run->benchmarks;
    if (std::ranges::count(all, Status::pass, &Timing::status) > 0) continue;
    const auto failed = std::ranges::find(all, Status::fail, &Timing::status);
    const auto cause = failed != all.end() ? failed : all.begin();
    return fmt::format("{} timed nothing{}", run == &base.front() ? "the base" : "the new side",
                       all.empty() ? "" : fmt::format(" ({}: {})", cause->name, cause->reason));
  }
  return "no benchmark was timed on both sides";
}

BenchmarkChange compare_one(const Match& match, const Changes& changes) {
  const SampleKind kind = changes.sample_kind;
  BenchmarkChange result{.name = match.name,
                         .base = match.base.spread(kind),
                         .now = match.now.spread(kind),
                         .base_samples = match.base.count(kind),
                         .new_samples = match.now.count(kind)};
  const Timing* unavailable = match.now.first(Status::unavailable);
  if (match.is_compared()) {
    result.estimate =
        estimate_change(match.base, match.now, kind, changes.in_turns, changes.significance);
    judge(result, changes);
    weigh_inputs(result, match);
  } else if (const Timing* failed = match.now.first(Status::fail)) {
    result.verdict = Change::failed;
    result.reason = failed->reason;
  } else if (match.now.first(Status::pass) == nullptr) {
    result.verdict = Change::missing;
    result.reason = unavailable != nullptr ? unavailable->reason : "";
  } else {
    result.verdict = Change::added;
    result.reason = match.base.first(Status::fail) != nullptr ? "it failed in the base" : "";
  }
  weigh_proofs(result, match);
  return result;
}

}  // namespace

Changes compare_timings(const std::vector<Timings>& base, const std::vector<Timings>& now,
                        const CompareOptions& options) {
  Changes changes{.metric = now.at(0).metric,
                  .threshold_percent = options.threshold_percent,
                  .sample_kind = options.paired                 ? SampleKind::pair
                                 : base.size() + now.size() > 2 ? SampleKind::run
                                                                : SampleKind::round,
                  .in_turns = options.in_turns,
                  .base_commit = commits_of(base),
                  .new_commit = commits_of(now),
                  .device = devices_of(now)};
  for (const auto* side : {&base, &now}) {
    for (const Timings& run : *side)
      std::ranges::copy(run.changed_files, std::back_inserter(changes.changed_files));
  }
  if (!changes.changed_files.empty()) return changes;
  std::vector<Match> matches = match_by_name(base, now);
  if (std::ranges::none_of(matches, &Match::is_compared))
    changes.obstacle = why_none_compared(base, now);
  if (const std::set<std::string> found = obstacles(base, now, matches); !found.empty()) {
    const std::string causes = fmt::format("{}", fmt::join(found, "; "));
    if (!options.force)
      throw InputError(fmt::format("these runs cannot be compared without --force: {}", causes));
    changes.notes.push_back("compared by force: " + causes);
  }
  for (const auto* side : {&base, &now}) {
    for (const Timings& run : *side) {
      for (const std::string& warning : run.warnings)
        if (!options.paired || &run == &side->front())
          changes.notes.push_back(run.path + ": " + warning);
    }
  }
  std::erase_if(matches, [](const Match& match) {  // Unavailable all along, or failed and gone.
    return match.base.first(Status::pass) == nullptr && match.now.first(Status::pass) == nullptr &&
           match.now.first(Status::fail) == nullptr;
  });
  if (std::ranges::any_of(matches, &Match::has_other_batches)) {
    changes.notes.push_back(fmt::format(
        "the sides' batches differ in size, which can move {}; give both the same --batch",
        changes.metric));
  }

  const auto compared = std::ranges::count_if(matches, &Match::is_compared);
  changes.significance = options.level_share * suite_significance /
                         static_cast<double>(std::max<std::ptrdiff_t>(compared, 1));
  for (const Match& match : matches) changes.results.push_back(compare_one(match, changes));
  note_methods(changes, matches);
  note_proofs(changes);
  return changes;
}

}  // namespace kernelproof
