// What a benchmark's shifts and newest runs say of how it stands.
#include <algorithm>

#include "analysis/history/following.hpp"

namespace kernelproof {
namespace {

void mark_weakenings(BenchmarkHistory& benchmark) {
  const ProofTerms* last = nullptr;
  for (HistoryPoint& point : benchmark.points) {
    if (!point.proof) continue;
    if (last != nullptr) point.weakened = weakenings(*last, *point.proof);
    last = &*point.proof;
  }
}

// The proofs are taken a few runs to each side, since a shift's place is an estimate.
bool is_doubted(const BenchmarkHistory& benchmark, const HistoryShift& shift) {
  const std::vector<HistoryPoint>& points = benchmark.points;
  const auto& before = points[shift.begins - std::min(shift.begins, lasting_runs)].proof;
  bool doubted = false;
  for (std::size_t at = shift.begins; at < std::min(shift.ends + lasting_runs, points.size());
       ++at) {
    const auto& after = points[at].proof;
    doubted |=
        after && (admits_no_work(*after) || (before && !weakenings(*before, *after).empty()));
  }
  return doubted && shift.ratio < 1;
}

// Later shifts undo it once they bring the times back within the threshold.
void weigh_later_shifts(std::span<HistoryShift> from_it_on, double limit) {
  HistoryShift& own = from_it_on[0];
  const double sign = own.ratio > 1 ? 1 : -1;
  double left = 0;
  double least_left = INFINITY;
  for (const HistoryShift& later : from_it_on) {
    if (later.is_of_tail != own.is_of_tail) continue;
    left += sign * std::log(later.ratio);
    least_left = std::min(least_left, left);
    if (sign * std::log(later.ratio) < 0 &&
        left <= std::log(limit) + 2 * std::hypot(own.error, later.error))
      own.lasts = false;
  }
  own.ratio_left = std::exp(sign * least_left);
}

// A creep is accepted as far as the commit that is named, and counts again if it goes on from
// there.
const Policy::Accept* acceptance_of(const History& history, const BenchmarkHistory& benchmark,
                                    const HistoryShift& shift, const Policy& policy, double limit,
                                    const std::set<const Policy::Accept*>& used) {
  const auto commit = [&](std::size_t place) {
    return history.runs[benchmark.points[place].run].commit;
  };
  const bool is_creep = shift.ends > shift.begins;
  std::size_t last = is_creep ? benchmark.points.size() - 1 : shift.begins;
  for (const HistoryShift& later : benchmark.shifts) {
    if (later.begins > shift.ends) last = std::min(last, later.begins - 1);
  }
  for (std::size_t at = last; at >= shift.begins; --at) {
    const double share_left = static_cast<double>(shift.ends - std::min(at, shift.ends)) /
                              static_cast<double>(shift.ends - shift.begins + 1);
    if (std::pow(shift.ratio, share_left) > limit) break;
    if (const auto* accept = policy.acceptance(benchmark.name, commit(at - 1), commit(at), used))
      return accept;
  }
  return nullptr;
}

// How much slower the newest run is than is usual, if it is far slower than any shortly before it.
double suspect_ratio(const BenchmarkHistory& benchmark, double limit) {
  constexpr std::size_t remembered = 30;
  std::vector<TimeReading> timed;
  for (const HistoryPoint& point : benchmark.points) {
    if (point.reading.time_us.median > 0) timed.push_back(point.reading);
  }
  if (timed.size() <= lasting_runs) return 0;
  const TimeReadings all = TimeReadings(timed).last(std::min(remembered, timed.size()));
  const TimeReadings earlier = all.first(std::max(all.size() - (lasting_runs - 1), lasting_runs));
  const std::vector<double> usual = log_times(earlier, &Quantiles::median);
  const double newest_us = all.back().time_us.median;
  const double allowance =
      std::max(limit, 1.15) *
      slowing_by_speed(earlier, all.last(1), &Quantiles::median, benchmark.tick_us) *
      slowing_by_distance(earlier, all.last(1), &Quantiles::median);
  const double most_us = std::exp(std::ranges::max(usual)) + 2 * benchmark.tick_us +
                         (benchmark.is_on_cpu ? stray_time_us : 0);
  return newest_us > most_us * allowance ? newest_us / std::exp(quantiles(usual).median) : 0;
}

HistoryState state_of(const History& history, const BenchmarkHistory& benchmark, double limit) {
  using enum HistoryState;
  const HistoryPoint& newest = benchmark.points.back();
  const auto has = [&](auto is_such) { return std::ranges::any_of(benchmark.shifts, is_such); };
  if (!benchmark.is_current) return benchmark.distinction.empty() ? gone : moved;
  const bool is_in_newest_run = newest.run + 1 == history.runs.size();
  if (is_in_newest_run && newest.status == Status::fail) return failing;
  if (has(&HistoryShift::is_alert)) return slower;
  if (!is_in_newest_run) return moved;
  if (benchmark.suspect_ratio > 0) return suspect;
  if (!newest.weakened.empty()) return weakened;
  if (benchmark.points.size() == 1 && history.runs.size() > 1) return added;
  if (has([](auto& shift) { return shift.lasts && !shift.accepted.empty(); })) return accepted;
  double overall = 1;
  for (const HistoryShift& shift : benchmark.shifts) overall *= shift.ratio;
  if (overall * limit < 1) return faster;
  return has([](auto& shift) { return shift.ratio > 1; }) ? recovered : steady;
}

}  // namespace

void judge_history(History& history, const CompareOptions& options) {
  const auto judged = std::ranges::count_if(history.benchmarks, [](const BenchmarkHistory& each) {
    return each.points.size() >= 2 * lasting_runs;
  });
  const double level =
      suite_significance / (3 * static_cast<double>(std::max<std::ptrdiff_t>(judged, 1)));
  for (BenchmarkHistory& benchmark : history.benchmarks) {
    const double limit =
        1 + options.policy.threshold_for(benchmark.name, options.threshold_percent) / 100;
    benchmark.shifts = shifts_of(benchmark, limit, level);
    // An entry serves one shift of the median and one of the tail, even if the commit stays the
    // same.
    std::map<bool, std::set<const Policy::Accept*>> used;
    for (std::size_t i = 0; i < benchmark.shifts.size(); ++i) {
      HistoryShift& shift = benchmark.shifts[i];
      weigh_later_shifts(std::span(benchmark.shifts).subspan(i), limit);
      shift.doubted = is_doubted(benchmark, shift);
      if (shift.ratio < 1 || !shift.lasts) continue;
      const Policy::Accept* accept =
          acceptance_of(history, benchmark, shift, options.policy, limit, used[shift.is_of_tail]);
      if (accept == nullptr) continue;
      shift.accepted = accept->why;
      if (!accept->commit.empty()) used[shift.is_of_tail].insert(accept);
    }
    mark_weakenings(benchmark);
    benchmark.suspect_ratio = suspect_ratio(benchmark, limit);
    benchmark.state = state_of(history, benchmark, limit);
  }
}

}  // namespace kernelproof
