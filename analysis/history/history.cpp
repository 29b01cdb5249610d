// Sorts the runs' timings into one history for each benchmark.
#include "analysis/history/history.hpp"
#include "analysis/compare/formats/align.hpp"

#include <algorithm>
#include <ctime>
#include <optional>
#include <set>

#include "analysis/history/shifts.hpp"
#include "core/text/text.hpp"

namespace kernelproof {
namespace {

// "2026-01-31T12:00:00Z", perhaps with a space for the T, a fraction, and a zone such as +02:00.
std::optional<double> seconds_of(std::string date) {
  std::ranges::replace(date, ' ', 'T');
  std::tm parts{};
  const char* rest = strptime(date.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) return std::nullopt;
  auto seconds = static_cast<double>(timegm(&parts));
  double digit = 1;
  if (*rest == '.') {
    for (++rest; *rest >= '0' && *rest <= '9'; ++rest) seconds += (*rest - '0') * (digit /= 10);
  }
  return strptime(rest, "%z", &parts) != nullptr ? seconds - static_cast<double>(parts.tm_gmtoff)
                                                 : seconds;
}

// A run with its samples boiled down, so that many fit in memory.
struct Night {
  Night(Timings given, FirstNames& first_names) : run(std::move(given)) {
    first_names.give_to(run);
    run.conditions["simulated"] = run.simulated ? "true" : "false";
    for (Timing& timing : std::exchange(run.benchmarks, {})) {
      names.insert(timing.name);
      if (timing.status == Status::unavailable) continue;
      if (timing.blocked) timing.conditions["CUDA blocker"] = *timing.blocked ? "on" : "off";
      if (timing.proof)
        timing.conditions["timed inputs"] = timing.proof->timed_on_unseen ? "unseen" : "repeated";
      timing.conditions.insert(run.conditions.begin(), run.conditions.end());
      benchmarks.push_back(
          {.name = timing.name,
           .conditions = timing.conditions,
           .tick_us = timing.tick_us,
           .is_on_cpu = timing.has_rounds && !timing.is_gpu_time,
           .points = {{.status = timing.status,
                       .reason = timing.reason,
                       .reading = timing.readings(1)[0],
                       .has_tail = timing.samples_us.size() >= least_calls_for_ends,
                       .partner = timing.partner,
                       .paired_ratio = timing.paired_ratio,
                       .proof = timing.proof}}});
      if (!timing.has_rounds) reduce_to_mean(timing);
      means_us.push_back(timing.moments ? timing.moments->mean_us : NAN);
    }
  }

  Timings run;
  std::set<std::string> names;
  std::vector<BenchmarkHistory> benchmarks;  // Each has one point.
  std::vector<double> means_us;              // Of each, if it is from another tool.
};

// A median after a mean would look like a change, and a history of each would hide one between
// them.
void use_means_where_any_is(std::vector<Night>& nights) {
  std::set<std::string> with_means;
  for (const Night& night : nights) {
    for (const BenchmarkHistory& benchmark : night.benchmarks) {
      if (benchmark.points[0].reading.time_us.is_mean) with_means.insert(benchmark.name);
    }
  }
  for (Night& night : nights) {
    for (std::size_t i = 0; i < night.benchmarks.size(); ++i) {
      if (std::isnan(night.means_us[i]) || !with_means.contains(night.benchmarks[i].name)) continue;
      night.benchmarks[i].points[0].reading.time_us = {NAN, night.means_us[i], NAN, true};
      night.benchmarks[i].points[0].has_tail = false;
    }
  }
}

void put_in_time_order(std::vector<Night>& nights) {
  const auto seconds = [](const Night& night) { return seconds_of(night.run.started); };
  if (std::ranges::all_of(nights, [&](const Night& night) { return seconds(night).has_value(); }))
    std::ranges::stable_sort(nights, {}, seconds);
}

void rename(Night& night, const Policy& policy, const std::set<std::string>& known) {
  const auto renamed = policy.renamed(night.names, known);
  for (BenchmarkHistory& benchmark : night.benchmarks) {
    benchmark.name = renamed.at(benchmark.name);
    std::string& partner = benchmark.points[0].partner;
    if (renamed.contains(partner)) partner = renamed.at(partner);
  }
}

// `own` has the places of one name's histories, the one that ran last first.
void add_point(History& history, std::vector<std::size_t>& own, BenchmarkHistory benchmark) {
  const auto found = std::ranges::find_if(own, [&](std::size_t place) {
    return differences(benchmark.conditions, history.benchmarks[place].conditions).empty();
  });
  if (found == own.end()) {
    own.insert(own.begin(), history.benchmarks.size());
    return history.benchmarks.push_back(std::move(benchmark));
  }
  BenchmarkHistory& known = history.benchmarks[*found];
  known.points.push_back(std::move(benchmark.points[0]));
  known.conditions.merge(benchmark.conditions);  // A run in which it failed states fewer.
  known.tick_us = std::max(known.tick_us, benchmark.tick_us);
  known.is_on_cpu |= benchmark.is_on_cpu;
  std::rotate(own.begin(), found, found + 1);
}

History history_of(std::vector<Night> nights, const CompareOptions& options,
                   const std::string& only) {
  put_in_time_order(nights);
  std::set<std::string> known;
  for (const Night& night : nights) known.insert(night.names.begin(), night.names.end());
  History history{.warnings = options.policy.warnings(known)};
  std::map<std::string, std::vector<std::size_t>> places;
  for (Night& night : nights) rename(night, options.policy, known);
  use_means_where_any_is(nights);
  for (Night& night : nights) {
    for (BenchmarkHistory& benchmark : night.benchmarks) {
      benchmark.points[0].run = history.runs.size();
      std::vector<std::size_t>& own = places[benchmark.name];
      add_point(history, own, std::move(benchmark));
    }
    history.runs.push_back(std::move(night.run));
  }
  for (const auto& [name, own] : places) {
    const BenchmarkHistory& newest = history.benchmarks[own[0]];
    for (const std::size_t place : own) {
      BenchmarkHistory& benchmark = history.benchmarks[place];
      // Two devices may take turns, and noise can send one night's run to unseen inputs.
      benchmark.is_current = newest.points.back().run + 1 == nights.size() &&
                             benchmark.points.back().run + lasting_runs >= nights.size();
      if (place != own[0])
        benchmark.distinction = list_text(differences(benchmark.conditions, newest.conditions));
    }
  }
  judge_history(history, options);
  std::erase_if(history.benchmarks, [&](const BenchmarkHistory& benchmark) {
    return benchmark.name.find(only) == std::string::npos;
  });
  return history;
}

}  // namespace

History history_of(std::vector<Timings> runs, const CompareOptions& options) {
  std::vector<Night> nights;
  nights.reserve(runs.size());
  FirstNames first_names;
  for (Timings& run : runs) nights.emplace_back(std::move(run), first_names);
  return history_of(std::move(nights), options, "");
}

History read_history(const std::vector<std::string>& paths, const std::string& metric,
                     const CompareOptions& options, const std::string& only) {
  const std::string chosen = common_metric(paths, metric);
  std::vector<Night> nights;
  std::vector<std::string> changed_files;
  FirstNames first_names;
  for (const std::string& path : paths) {
    Timings run = read_timings(path, chosen);
    std::ranges::copy(run.changed_files, std::back_inserter(changed_files));
    if (run.changed_files.empty()) nights.emplace_back(std::move(run), first_names);
  }
  History history = history_of(std::move(nights), options, only);
  history.changed_files = changed_files;
  return history;
}

}  // namespace kernelproof
