// A history in words and as JSON.
#include <algorithm>
#include <set>

#include "analysis/history/history.hpp"
#include "analysis/history/shifts.hpp"
#include "analysis/summary/figures.hpp"
#include "core/text/fields.hpp"

namespace kernelproof {
namespace {

std::string amount_text(double ratio) {
  if (ratio >= 2) return fmt::format("{:.1f} times as slow", ratio);
  return fmt::format("{:.0f}% {}", 100 * std::abs(ratio - 1), ratio > 1 ? "slower" : "less time");
}

// The run since which a benchmark has been in its state.
std::size_t since(const BenchmarkHistory& benchmark) {
  if (const HistoryShift* shift = main_shift(benchmark)) return benchmark.points[shift->ends].run;
  auto first = benchmark.points.end() - 1;
  while (first != benchmark.points.begin() && first->status == Status::fail &&
         (first - 1)->status == Status::fail)
    --first;
  return first->run;
}

Json shift_json(const History& history, const BenchmarkHistory& benchmark,
                const HistoryShift& shift) {
  const std::size_t run = benchmark.points[shift.begins].run;
  return Json::Object{{"run", run},
                      {"path", history.runs[run].path},
                      {"commit", history.runs[run].commit},
                      {"last_run", benchmark.points[shift.ends].run},
                      {"kind", shift.ends > shift.begins ? "creep" : "step"},
                      {"quantile", shift.is_of_tail ? "p90" : "median"},
                      {"relative_to", shift.relative_to},
                      {"ratio", shift.ratio},
                      {"lasts", shift.lasts},
                      {"accepted", shift.accepted},
                      {"doubted", shift.doubted}};
}

Json point_json(const HistoryPoint& point) {
  Json::Array weak;
  for (const WeakPoint& each : point.proof ? point.proof->weak : std::vector<WeakPoint>{})
    weak.emplace_back(each.reason);
  return Json::Object{{"run", point.run},
                      {"status", status_name(point.status)},
                      {"time_us", to_json(point.reading.time_us)},
                      {"partner", point.partner},
                      {"paired_ratio", point.paired_ratio},
                      {"weakened", to_json(point.weakened)},
                      {"weak", weak}};
}

}  // namespace

const HistoryShift* main_shift(const BenchmarkHistory& benchmark) {
  const HistoryShift* found = nullptr;
  for (const HistoryShift& shift : benchmark.shifts) {
    const HistoryState state = benchmark.state;
    if ((state == HistoryState::slower && shift.is_alert()) ||
        (state == HistoryState::accepted && shift.lasts && !shift.accepted.empty()) ||
        (state == HistoryState::faster && shift.ratio < 1) ||
        (state == HistoryState::recovered && shift.ratio > 1))
      found = &shift;
  }
  return found;
}

std::vector<const BenchmarkHistory*> by_urgency(const History& history) {
  std::vector<const BenchmarkHistory*> all;
  all.reserve(history.benchmarks.size());
  for (const BenchmarkHistory& benchmark : history.benchmarks) all.push_back(&benchmark);
  std::ranges::stable_sort(all, {}, [&](const BenchmarkHistory* benchmark) {
    const HistoryShift* shift = main_shift(*benchmark);
    const std::size_t age = history.runs.size() - since(*benchmark);
    const bool is_long_gone = benchmark->state == HistoryState::gone && age > 2 * lasting_runs;
    return std::tuple{is_long_gone ? HistoryState::moved : benchmark->state, age,
                      shift != nullptr ? -std::abs(std::log(shift->ratio)) : 0};
  });
  return all;
}

std::string run_label(const History& history, std::size_t run) {
  const auto name_of = [](const Timings& each) {
    return (Path(each.path) / "").parent_path().filename().string();
  };
  const Timings& own = history.runs[run];
  const Timings& neighbour = history.runs[run > 0 ? run - 1 : history.runs.size() - 1];
  return (name_of(own) != name_of(neighbour) ? name_of(own) : own.path) +
         (own.commit.empty() ? "" : " (" + own.commit + ")");
}

std::string shift_text(const History& history, const BenchmarkHistory& benchmark,
                       const HistoryShift& shift) {
  const auto label = [&](std::size_t place) {
    return run_label(history, benchmark.points[place].run);
  };
  const std::string& partner = shift.relative_to;
  return fmt::format(
      "{}{}{} {}{}{}{}", shift.is_of_tail ? "p90 " : "", amount_text(shift.ratio),
      partner.empty() ? "" : " relative to " + partner.substr(partner.find('/') + 1),
      shift.ends > shift.begins
          ? fmt::format("in a creep from {} to {}", label(shift.begins), label(shift.ends))
          : (shift.lasts ? "since " : "from ") + label(shift.begins),
      !shift.lasts ? ", and back since"
      : shift.ratio > 1 && shift.ratio_left < shift.ratio * 0.99
          ? ", and still " + amount_text(shift.ratio_left)
          : "",
      shift.doubted ? ", under a weak or weaker proof" : "",
      shift.accepted.empty() ? "" : "; accepted: " + shift.accepted);
}

std::string state_text(const History& history, const BenchmarkHistory& benchmark) {
  const HistoryPoint& newest = benchmark.points.back();
  if (const HistoryShift* shift = main_shift(benchmark)) {
    const auto others = std::ssize(benchmark.shifts) - (shift->lasts ? 1 : 2);
    return shift_text(history, benchmark, *shift) +
           (others > 0 ? fmt::format(", and {}", count_of(others, "other shift")) : "");
  }
  switch (benchmark.state) {
    case HistoryState::failing:
      return fmt::format("since {}: {}", run_label(history, since(benchmark)), newest.reason);
    case HistoryState::suspect:
      return amount_text(benchmark.suspect_ratio) + " in the newest run; too new to call a shift";
    case HistoryState::weakened: return list_text(newest.weakened);
    case HistoryState::gone:
    case HistoryState::moved:
      return fmt::format("it last {} in {}",
                         newest.status == Status::fail ? "ran, and failed," : "ran",
                         run_label(history, newest.run));
    default: return "";
  }
}

std::string history_headline(const History& history) {
  std::map<HistoryState, int> counts;
  for (const BenchmarkHistory& benchmark : history.benchmarks) ++counts[benchmark.state];
  counts.erase(HistoryState::moved);
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [state, count] : counts)
    parts.push_back(fmt::format("{} {}", count, to_json(state).text()));
  const bool is_long_enough =
      std::ranges::any_of(history.benchmarks, [](const BenchmarkHistory& each) {
        return each.is_current && each.points.size() >= 2 * lasting_runs;
      });
  return fmt::format(
      "After {}: {}.{}", count_of(std::ssize(history.runs), "run"), list_text(parts),
      is_long_enough
          ? ""
          : fmt::format(" It takes {} runs to tell whether a change lasts.", 2 * lasting_runs));
}

std::vector<std::string> history_notes(const History& history) {
  std::vector<std::string> notes = history.warnings;
  std::map<std::string, std::vector<std::string>> paths_by_warning;
  for (const Timings& run : history.runs) {
    for (const std::string& warning : run.warnings) paths_by_warning[warning].push_back(run.path);
  }
  for (const auto& [warning, paths] : paths_by_warning)
    notes.push_back(short_list_text(paths) + ": " + warning);
  std::map<std::pair<std::size_t, std::string>, std::vector<std::string>, std::greater<>>
      names_by_note;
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
    for (const HistoryPoint& point : benchmark.points) points.push_back(point_json(point));
    for (const HistoryShift& shift : benchmark.shifts)
      shifts.push_back(shift_json(history, benchmark, shift));
    benchmarks.emplace_back(Json::Object{{"name", benchmark.name},
                                         {"state", to_json(benchmark.state)},
                                         {"conditions", to_json(benchmark.conditions)},
                                         {"shifts", std::move(shifts)},
                                         {"points", std::move(points)}});
  }
  return Json::Object{{"metric", history.runs.empty() ? "" : history.runs[0].metric},
                      {"runs", std::move(runs)},
                      {"benchmarks", std::move(benchmarks)}};
}

std::vector<TestRow> test_rows(const History& history) {
  std::vector<TestRow> rows;
  for (const BenchmarkHistory& benchmark : history.benchmarks) {
    const std::string text = state_text(history, benchmark);
    const std::string state = to_json(benchmark.state).text() + (text.empty() ? "" : ": " + text);
    rows.push_back({benchmark.title(),
                    fmt::format("{}; p10/median/p90 is {} microseconds", state,
                                spread_text(benchmark.points.back().reading.time_us)),
                    benchmark.is_current ? "" : state});
  }
  return rows;
}

}  // namespace kernelproof
