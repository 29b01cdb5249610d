#include "analysis/compare/history.hpp"

#include <algorithm>
#include <ctime>
#include <numeric>
#include <optional>
#include <set>

#include "core/text/fields.hpp"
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

void put_in_time_order(History& history) {
  std::vector<double> times;
  for (const Timings& run : history.runs) {
    const auto seconds = seconds_of(run.started);
    if (!seconds) return;
    times.push_back(*seconds);
  }
  std::vector<std::size_t> order(times.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t run) { return times[run]; });
  std::vector<std::size_t> places(order.size());
  std::vector<Timings> runs;
  for (const std::size_t run : order) {
    places[run] = runs.size();
    runs.push_back(std::move(history.runs[run]));
  }
  history.runs = std::move(runs);
  for (BenchmarkHistory& benchmark : history.benchmarks) {
    for (HistoryPoint& point : benchmark.points) point.run = places[point.run];
    std::ranges::sort(benchmark.points, {}, &HistoryPoint::run);
  }
}

void mark_shifts(BenchmarkHistory& benchmark, double threshold_percent) {
  std::vector<HistoryPoint*> timed;
  std::vector<double> medians;
  for (HistoryPoint& point : benchmark.points) {
    if (!(point.time_us.median > 0)) continue;
    timed.push_back(&point);
    medians.push_back(point.time_us.median);
  }
  for (const Shift& shift : find_shifts(medians, threshold_percent)) {
    HistoryPoint& point = *timed[shift.begins];
    point.shift = shift.ratio;
    // The proofs are taken a few runs to each side, since a shift's place is an estimate.
    const auto& before = timed[shift.begins - lasting_runs]->proof;
    for (std::size_t at = shift.begins; at < shift.begins + lasting_runs && shift.ratio < 1; ++at) {
      const auto& after = timed[at]->proof;
      point.doubted |=
          after && (admits_no_work(*after) || (before && !weakenings(*before, *after).empty()));
    }
  }
}

void mark_weakenings(BenchmarkHistory& benchmark) {
  const ProofTerms* last = nullptr;
  for (HistoryPoint& point : benchmark.points) {
    if (!point.proof) continue;
    if (last != nullptr) point.weakened = weakenings(*last, *point.proof);
    last = &*point.proof;
  }
}

std::vector<std::string> weak_reasons_of(const HistoryPoint& point) {
  std::vector<std::string> reasons;
  if (!point.proof) return reasons;
  for (const WeakPoint& weak : point.proof->weak) reasons.push_back(weak.reason);
  return reasons;
}

}  // namespace

History read_history(const std::vector<std::string>& paths, const std::string& metric,
                     double threshold_percent, const std::string& only) {
  History history;
  std::map<std::string, std::vector<std::size_t>> places;
  const std::string chosen = common_metric(paths, metric);
  for (const std::string& path : paths) {
    Timings run = read_timings(path, chosen);
    std::ranges::copy(run.changed_files, std::back_inserter(history.changed_files));
    if (!run.changed_files.empty()) continue;
    run.conditions["simulated"] = run.simulated ? "true" : "false";
    for (Timing& timing : std::exchange(run.benchmarks, {})) {
      if (timing.status == Status::unavailable || timing.name.find(only) == std::string::npos)
        continue;
      if (timing.blocked) timing.conditions["CUDA blocker"] = *timing.blocked ? "on" : "off";
      if (timing.proof)
        timing.conditions["timed inputs"] = timing.proof->timed_on_unseen ? "unseen" : "repeated";
      timing.conditions.insert(run.conditions.begin(), run.conditions.end());
      std::vector<std::size_t>& own = places[timing.name];
      const auto unlike = [&](std::size_t place) {
        return differences(timing.conditions, history.benchmarks[place].conditions);
      };
      auto found =
          std::ranges::find_if(own, [&](std::size_t place) { return unlike(place).empty(); });
      if (found == own.end()) {
        history.benchmarks.push_back(
            {timing.name, timing.conditions, own.empty() ? "" : list_text(unlike(own[0])), {}});
        found = own.insert(found, history.benchmarks.size() - 1);
      }
      history.benchmarks[*found].points.push_back({.run = history.runs.size(),
                                                   .status = timing.status,
                                                   .time_us = timing.spread(),
                                                   .proof = std::move(timing.proof)});
    }
    history.runs.push_back(std::move(run));
  }
  put_in_time_order(history);
  for (BenchmarkHistory& benchmark : history.benchmarks) {
    mark_shifts(benchmark, threshold_percent);
    mark_weakenings(benchmark);
  }
  return history;
}

std::string shift_text(const HistoryPoint& point) {
  if (point.shift > 1) return fmt::format("{:.0f}% slower", 100 * (point.shift - 1));
  return fmt::format("{:.0f}% less time{}", 100 * (1 - point.shift),
                     point.doubted ? " (under a weak or weaker proof)" : "");
}

std::vector<std::string> history_notes(const History& history) {
  std::vector<std::string> notes;
  for (const Timings& run : history.runs) {
    for (const std::string& warning : run.warnings) notes.push_back(run.path + ": " + warning);
  }
  std::map<std::pair<std::size_t, std::string>, std::vector<std::string>> names_by_note;
  for (const BenchmarkHistory& benchmark : history.benchmarks) {
    std::set<std::string> known;
    for (const HistoryPoint& point : benchmark.points) {
      for (const std::string& change : point.weakened)
        names_by_note[{point.run, change}].push_back(benchmark.name);
      if (!point.proof) continue;
      for (const WeakPoint& weak : point.proof->weak) {
        if (known.insert(weak.name).second)
          names_by_note[{point.run, "weak proof: " + weak.reason}].push_back(benchmark.name);
      }
    }
  }
  for (const auto& [key, names] : names_by_note)
    notes.push_back(fmt::format("{}: {}, {}", history.runs[key.first].path, benchmarks_text(names),
                                key.second));
  return notes;
}

Json history_json(const History& history) {
  Json::Array runs;
  for (const Timings& run : history.runs) {
    runs.emplace_back(Json::Object{{"path", run.path},
                                   {"started", run.started},
                                   {"commit", run.commit},
                                   {"labels", to_json(run.labels)},
                                   {"simulated", run.simulated},
                                   {"warnings", to_json(run.warnings)}});
  }
  Json::Array benchmarks;
  for (const BenchmarkHistory& benchmark : history.benchmarks) {
    Json::Array points;
    Json::Array shifts;
    for (const HistoryPoint& point : benchmark.points) {
      points.emplace_back(Json::Object{{"run", point.run},
                                       {"status", status_name(point.status)},
                                       {"time_us", to_json(point.time_us)},
                                       {"weakened", to_json(point.weakened)},
                                       {"weak", to_json(weak_reasons_of(point))}});
      if (point.shift == 0) continue;
      shifts.emplace_back(Json::Object{{"run", point.run},
                                       {"path", history.runs[point.run].path},
                                       {"ratio", point.shift},
                                       {"doubted", point.doubted}});
    }
    benchmarks.emplace_back(Json::Object{{"name", benchmark.name},
                                         {"conditions", to_json(benchmark.conditions)},
                                         {"shifts", std::move(shifts)},
                                         {"points", std::move(points)}});
  }
  return Json::Object{{"metric", history.runs.empty() ? "" : history.runs[0].metric},
                      {"runs", std::move(runs)},
                      {"benchmarks", std::move(benchmarks)}};
}

}  // namespace kernelproof
