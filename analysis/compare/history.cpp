#include "analysis/compare/history.hpp"

#include <algorithm>
#include <ctime>
#include <numeric>
#include <optional>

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
  for (const Shift& shift : find_shifts(medians, threshold_percent))
    timed[shift.begins]->shift = shift.ratio;
}

}  // namespace

History read_history(const std::vector<std::string>& paths, const std::string& metric,
                     double threshold_percent) {
  History history;
  std::map<std::string, std::vector<std::size_t>> places;
  const std::string chosen = common_metric(paths, metric);
  for (const std::string& path : paths) {
    Timings run = read_timings(path, chosen);
    run.conditions["simulated"] = run.simulated ? "true" : "false";
    for (Timing& timing : std::exchange(run.benchmarks, {})) {
      if (timing.status == Status::unavailable) continue;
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
      history.benchmarks[*found].points.push_back(
          {history.runs.size(), timing.status, quantiles(std::move(timing.samples_us))});
    }
    history.runs.push_back(std::move(run));
  }
  put_in_time_order(history);
  for (BenchmarkHistory& benchmark : history.benchmarks) mark_shifts(benchmark, threshold_percent);
  return history;
}

std::string shift_text(double ratio) {
  return ratio > 1 ? fmt::format("{:.0f}% slower", 100 * (ratio - 1))
                   : fmt::format("{:.0f}% less time", 100 * (1 - ratio));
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
                                       {"time_us", to_json(point.time_us)}});
      if (point.shift == 0) continue;
      shifts.emplace_back(Json::Object{
          {"run", point.run}, {"path", history.runs[point.run].path}, {"ratio", point.shift}});
    }
    benchmarks.emplace_back(Json::Object{{"name", benchmark.name},
                                         {"conditions", to_json(benchmark.conditions)},
                                         {"shifts", std::move(shifts)},
                                         {"points", std::move(points)}});
  }
  return Json::Object{{"metric", history.runs.at(0).metric},
                      {"runs", std::move(runs)},
                      {"benchmarks", std::move(benchmarks)}};
}

}  // namespace kernelproof
