#include "analysis/compare/compare.hpp"

#include <algorithm>
#include <array>
#include <set>
#include <unordered_map>

#include "analysis/compare/significance.hpp"
#include "core/text/fields.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

constexpr double suite_significance = 0.01;
constexpr std::array change_names = {"regression",  "failed", "missing", "inconclusive",
                                     "improvement", "added",  "same"};

// One benchmark in the runs of one side; null where a run lacks it.
struct Side {
  const Timing* first(Status status) const {
    const auto found = std::ranges::find_if(
        runs, [&](const Timing* run) { return run != nullptr && run->status == status; });
    return found != runs.end() ? *found : nullptr;
  }
  // NaN if that run has no samples.
  double median(std::size_t run) const {
    return runs[run] != nullptr ? quantiles(runs[run]->samples_us).median : NAN;
  }
  std::vector<double> samples(bool by_run) const {
    if (!by_run) return runs[0] != nullptr ? runs[0]->samples_us : std::vector<double>{};
    std::vector<double> medians;
    for (std::size_t run = 0; run < runs.size(); ++run) medians.push_back(median(run));
    std::erase_if(medians, [](double value) { return std::isnan(value); });
    return medians;
  }

  std::vector<const Timing*> runs;
};

struct Match {
  bool has_other_batches() const {
    return is_compared() && base.first(Status::pass)->batch != now.first(Status::pass)->batch;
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

// Sets the ratio, and the p-value or else the samples that one would take.
void test(BenchmarkChange& result, const Match& match, const Changes& changes) {
  if (changes.sample_kind == SampleKind::pair) {
    std::vector<double> ratios;
    for (std::size_t run = 0; run < match.base.runs.size(); ++run)
      ratios.push_back(match.now.median(run) / match.base.median(run));
    std::erase_if(ratios, [](double ratio) { return std::isnan(ratio); });
    result.ratio = quantiles(ratios);
    for (double& ratio : ratios) ratio = std::log(ratio);
    if (ratios.size() < least_pairs) {
      result.samples_needed = least_pairs;
    } else {
      result.p_value = paired_test(ratios);
    }
    return;
  }
  result.ratio = {result.now.p10 / result.base.p10, result.now.median / result.base.median,
                  result.now.p90 / result.base.p90};
  if (rank_test_floor(result.base_samples, result.new_samples) < changes.significance) {
    const bool by_run = changes.sample_kind == SampleKind::run;
    result.p_value = rank_test(match.base.samples(by_run), match.now.samples(by_run));
    return;
  }
  std::size_t& needed = result.samples_needed;
  while (rank_test_floor(needed, needed) >= changes.significance) ++needed;
}

void judge(BenchmarkChange& result, const Changes& changes) {
  const double limit = 1 + changes.threshold_percent / 100;
  const double ratio = result.ratio.median;
  if (result.samples_needed > 0) {
    result.verdict = Change::inconclusive;
    result.reason = fmt::format("too few samples: it has {} and {}, and needs {} {}",
                                result.base_samples, result.new_samples, result.samples_needed,
                                changes.sample_kind == SampleKind::pair
                                    ? "pairs"
                                    : to_json(changes.sample_kind).text() + "s a side");
  } else if (ratio <= limit && ratio >= 1 / limit) {
    result.verdict = Change::same;
  } else if (result.p_value < changes.significance) {
    result.verdict = ratio > 1 ? Change::regression : Change::improvement;
  } else {
    result.verdict = Change::inconclusive;
    result.reason = "past the threshold, but within the noise; more samples would tell";
  }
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
      if (result.weakened.empty()) result.weakened = weakenings(*base, *now);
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

BenchmarkChange compare_one(const Match& match, const Changes& changes) {
  const std::vector<double> base = match.base.samples(changes.sample_kind != SampleKind::round);
  const std::vector<double> now = match.now.samples(changes.sample_kind != SampleKind::round);
  BenchmarkChange result{.name = match.name,
                         .base = quantiles(base),
                         .now = quantiles(now),
                         .base_samples = base.size(),
                         .new_samples = now.size()};
  const Timing* unavailable = match.now.first(Status::unavailable);
  if (match.is_compared()) {
    test(result, match, changes);
    judge(result, changes);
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

std::string change_name(Change change) { return change_names.at(static_cast<std::size_t>(change)); }

std::ptrdiff_t Changes::count(Change change) const {
  return std::ranges::count(results, change, &BenchmarkChange::verdict);
}

bool Changes::alarming() const {
  return count(Change::regression) + count(Change::failed) + count(Change::missing) > 0;
}

std::string Changes::headline() const {
  std::vector<std::string> counts;
  for (std::size_t i = 0; i < change_names.size(); ++i) {
    const auto change = static_cast<Change>(i);
    const bool plural =
        count(change) > 1 && (change == Change::regression || change == Change::improvement);
    if (count(change) > 0)
      counts.push_back(
          fmt::format("{} {}{}", count(change), change_name(change), plural ? "s" : ""));
  }
  const bool undecided = count(Change::inconclusive) == std::ssize(results);
  const auto weakened =
      std::ranges::count_if(results, [](auto& result) { return !result.weakened.empty(); });
  return fmt::format("{}: {}.{}",
                     alarming()  ? "Worse than the base"
                     : undecided ? "No verdict"
                                 : "No regression was found",
                     list_text(counts),
                     weakened > 0 ? fmt::format(" The proof of {} is weaker than the base's.",
                                                count_of(weakened, "benchmark"))
                                  : "");
}

std::string Changes::method() const {
  return fmt::format(
      "A regression is a median of {} that is over {:g}% slower, with p < {:.2g}. {}", metric,
      threshold_percent, significance,
      sample_kind == SampleKind::pair ? "Each pair of runs gives one ratio."
      : sample_kind == SampleKind::run
          ? "Each run's median is one sample."
          : "Each side is one process, and its rounds understate the spread between processes: "
            "confirm with several runs a side, or with `ab`.");
}

Changes compare_timings(const std::vector<Timings>& base, const std::vector<Timings>& now,
                        const CompareOptions& options) {
  Changes changes{.metric = now.at(0).metric,
                  .threshold_percent = options.threshold_percent,
                  .sample_kind = options.paired                 ? SampleKind::pair
                                 : base.size() + now.size() > 2 ? SampleKind::run
                                                                : SampleKind::round};
  std::vector<Match> matches = match_by_name(base, now);
  if (const std::set<std::string> found = obstacles(base, now, matches); !found.empty()) {
    const std::string causes = fmt::format("{}", fmt::join(found, "; "));
    if (!options.force)
      throw InputError(fmt::format("these runs cannot be compared without --force: {}", causes));
    changes.notes.push_back("compared by force: " + causes);
  }
  for (const auto* side : {&base, &now}) {
    for (const Timings& run : *side) {
      for (const std::string& warning : run.warnings)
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
  if (matches.empty()) throw InputError("there is nothing to compare: no benchmark was timed");
  const auto compared = std::ranges::count_if(matches, &Match::is_compared);
  changes.significance =
      suite_significance / static_cast<double>(std::max<std::ptrdiff_t>(compared, 1));
  for (const Match& match : matches) changes.results.push_back(compare_one(match, changes));
  note_proofs(changes);
  return changes;
}

Json changes_json(const Changes& changes) {
  Json::Array results;
  for (const BenchmarkChange& result : changes.results) {
    results.emplace_back(Json::Object{{"name", result.name},
                                      {"metric", changes.metric},
                                      {"verdict", change_name(result.verdict)},
                                      {"reason", result.reason},
                                      {"ratio", to_json(result.ratio)},
                                      {"base", to_json(result.base)},
                                      {"new", to_json(result.now)},
                                      {"base_samples", result.base_samples},
                                      {"new_samples", result.new_samples},
                                      {"samples_needed", result.samples_needed},
                                      {"p_value", result.p_value},
                                      {"weakened", to_json(result.weakened)},
                                      {"weak", to_json(result.weak)}});
  }
  return Json::Object{{"threshold_percent", changes.threshold_percent},
                      {"significance", changes.significance},
                      {"sample_kind", to_json(changes.sample_kind)},
                      {"method", changes.method()},
                      {"notes", to_json(changes.notes)},
                      {"results", std::move(results)}};
}

}  // namespace kernelproof
