#include "analysis/compare/compare.hpp"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "analysis/compare/formats/align.hpp"
#include "analysis/compare/significance.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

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
  // In most of its runs, since noise can send a single one there.
  static bool is_on_unseen(const Side& side) {
    return 2 * std::ranges::count_if(side.runs,
                                     [](const Timing* run) {
                                       return run != nullptr && run->proof &&
                                              run->proof->timed_on_unseen;
                                     }) >
           std::ssize(side.runs);
  }
  bool is_compared() const {
    return base.first(Status::pass) != nullptr && now.first(Status::pass) != nullptr &&
           now.first(Status::fail) == nullptr;
  }

  std::string name;
  Side base;
  Side now;
};

std::set<std::string> names_in(std::span<const Timings> runs) {
  std::set<std::string> names;
  for (const Timings& run : runs) {
    for (const Timing& timing : run.benchmarks) names.insert(timing.name);
  }
  return names;
}

std::vector<Match> match_by_name(const std::vector<Timings>& base, const std::vector<Timings>& now,
                                 const Policy& policy) {
  std::vector<Match> matches;
  std::unordered_map<std::string, std::size_t> places;
  const std::set<std::string> new_names = names_in(now);
  for (const auto& [runs, side] : {std::pair{&base, &Match::base}, std::pair{&now, &Match::now}}) {
    for (std::size_t run = 0; run < runs->size(); ++run) {
      const auto renamed = policy.renamed(names_in({&(*runs)[run], 1}), new_names);
      for (const Timing& timing : (*runs)[run].benchmarks) {
        const std::string& name = renamed.at(timing.name);
        const auto [place, is_new] = places.try_emplace(name, matches.size());
        if (is_new) {
          matches.push_back({name,
                             {std::vector<const Timing*>(base.size())},
                             {std::vector<const Timing*>(now.size())}});
        }
        (matches[place->second].*side).runs[run] = &timing;
      }
    }
  }
  return matches;
}

// Runs made at different times are better samples than the processes of one, if there are enough.
SampleKind kind_of_samples(const std::vector<Timings>& base, const std::vector<Timings>& now) {
  const auto has_processes = [](const Timings& run) {
    return std::ranges::any_of(run.benchmarks, [](auto& timing) { return timing.processes > 1; });
  };
  if (std::min(base.size(), now.size()) < least_pairs &&
      (std::ranges::any_of(base, has_processes) || std::ranges::any_of(now, has_processes)))
    return SampleKind::process;
  return base.size() + now.size() > 2 ? SampleKind::run : SampleKind::round;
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

// The same kernel can take several times as long on unseen inputs as on a repeated one.
void weigh_inputs(BenchmarkChange& result, const Match& match) {
  const bool now_is = Match::is_on_unseen(match.now);
  const double ratio = result.deciding().ratio;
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
  std::map<bool, std::vector<std::string>> by_moments;  // By whether they are means.
  std::map<std::string, std::vector<std::string>> by_precision;
  for (std::size_t i = 0; i < matches.size(); ++i) {
    const Timing* now = matches[i].now.first(Status::pass);
    if (now != nullptr && now->proof && !now->proof->computes_in.empty())
      by_precision[now->proof->computes_in].push_back(matches[i].name);
    if (matches[i].has_other_timers()) other_timers.push_back(matches[i].name);
    if (const Estimate& estimate = changes.results[i].median.estimate; estimate.from_moments)
      by_moments[estimate.of_means].push_back(matches[i].name);
  }
  for (const auto& [precision, names] : by_precision)
    changes.notes.push_back(fmt::format("{}, computed in {}", benchmarks_text(names), precision));
  if (!other_timers.empty()) {
    changes.notes.push_back(benchmarks_text(other_timers) +
                            ", timed both with and without the CUDA blocker: a time without it "
                            "includes the gaps between launches");
  }
  for (const auto& [of_means, names] : by_moments) {
    changes.notes.push_back(
        benchmarks_text(names) +
        (of_means ? ", judged by mean, deviation and count, since a file has no samples and no "
                    "median: the ratio is that of the means"
                  : ", judged by median, spread and count, since a file has no samples"));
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

BenchmarkChange compare_one(const Match& match, const Changes& changes, const Policy& policy) {
  const SampleKind kind = changes.sample_kind;
  BenchmarkChange result{
      .name = match.name,
      .base = match.base.spread(),
      .now = match.now.spread(),
      .base_samples = match.base.count(kind),
      .new_samples = match.now.count(kind),
      .threshold_percent = policy.threshold_for(match.name, changes.threshold_percent)};
  const Timing* unavailable = match.now.first(Status::unavailable);
  if (match.is_compared()) {
    judge_times(result, match.base, match.now, changes);
    weigh_inputs(result, match);
    const auto& before = match.base.first(Status::pass)->graph;
    const auto& after = match.now.first(Status::pass)->graph;
    if (result.verdict == Change::regression && before && after)
      result.graph_changes = graph_changes(*before, *after);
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

Changes compare_aligned(const std::vector<Timings>& base, const std::vector<Timings>& now,
                        const CompareOptions& options) {
  Changes changes{.metric = now.at(0).metric,
                  .threshold_percent = options.threshold_percent,
                  .sample_kind = options.paired ? SampleKind::pair : kind_of_samples(base, now),
                  .in_turns = options.in_turns,
                  .base_commit = commits_of(base),
                  .new_commit = commits_of(now),
                  .device = devices_of(now)};
  for (const auto* side : {&base, &now}) {
    for (const Timings& run : *side)
      std::ranges::copy(run.changed_files, std::back_inserter(changes.changed_files));
  }
  if (!changes.changed_files.empty()) return changes;
  std::vector<Match> matches = match_by_name(base, now, options.policy);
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

  std::set<std::string> names = names_in(base);
  names.merge(names_in(now));
  std::ranges::copy(options.policy.warnings(names), std::back_inserter(changes.notes));

  // Each benchmark has two tests, but a profile's kernel only that of its median.
  const auto tests = std::ranges::count_if(matches, &Match::is_compared) *
                     (changes.metric == kernel_metric ? 1 : 2);
  changes.significance = options.level_share * suite_significance /
                         static_cast<double>(std::max<std::ptrdiff_t>(tests, 1));
  for (const Match& match : matches)
    changes.results.push_back(compare_one(match, changes, options.policy));
  note_methods(changes, matches);
  note_proofs(changes);
  accept_changes(changes, options.policy);
  return changes;
}

}  // namespace

Changes compare_timings(const std::vector<Timings>& base, const std::vector<Timings>& now,
                        const CompareOptions& options) {
  if (std::ranges::none_of(base, may_need_aligning) && std::ranges::none_of(now, may_need_aligning))
    return compare_aligned(base, now, options);
  std::array sides = {base, now};
  align_sides(sides[0], sides[1]);
  return compare_aligned(sides[0], sides[1], options);
}

void accept_changes(Changes& changes, const Policy& policy) {
  for (BenchmarkChange& result : changes.results) {
    const Policy::Accept* accept =
        result.is_worse() ? policy.acceptance(result.name, changes.base_commit, changes.new_commit)
                          : nullptr;
    result.accepted = accept != nullptr ? accept->why : "";
  }
}

}  // namespace kernelproof
