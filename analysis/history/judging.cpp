// A benchmark is followed in three ways: by its median, by its paired ratio to a partner, which no
// drift of the machine can move, and by how far its p90 lies above its median.
#include <algorithm>

#include "analysis/history/history.hpp"
#include "analysis/history/shifts.hpp"

namespace kernelproof {
namespace {

struct FoundShift {
  HistoryShift shift;
  double score = 0;
};

// The points of one benchmark that have some figure.
struct Course {
  Course(const BenchmarkHistory& benchmark,
         const std::function<bool(const HistoryPoint&)>& has_it) {
    for (std::size_t place = 0; const HistoryPoint& point : benchmark.points) {
      if (point.reading.time_us.median > 0 && has_it(point)) {
        places.push_back(place);
        readings.push_back(point.reading);
      }
      ++place;
    }
  }

  // The first and the last quarter of a creep count towards its levels, which may have one value.
  TimeReadings before(const Shift& shift) const {
    const std::size_t end = shift.begins + (shift.ends - shift.begins) / 4;
    return TimeReadings(readings).subspan(shift.from, end - shift.from);
  }
  TimeReadings after(const Shift& shift) const {
    const std::size_t first = shift.ends - (shift.ends - shift.begins) / 4;
    return TimeReadings(readings).subspan(first, shift.to - first);
  }

  std::vector<std::size_t> places;
  std::vector<TimeReading> readings;
};

class ShiftSearch {
 public:
  ShiftSearch(const BenchmarkHistory& benchmark, double limit, double level)
      : benchmark_(benchmark), least_size_(std::log(limit)), level_(level) {}

  void follow_median() {
    Course course(benchmark_, [](auto&) { return true; });
    course.readings = steadied(course.readings, &Quantiles::median, noise_of_series);
    const std::vector<double> values = log_times(course.readings, &Quantiles::median);
    for (const Shift& shift : find_shifts(values, least_size_, level_)) {
      if (exceeds_machine(course, shift, &Quantiles::median, true)) add(course, values, shift, {});
    }
  }

  // The ratio moves as much if the partner does, so the benchmark's own times say which it was.
  // Where they cannot, the one that became slower is named.
  void follow_ratio() {
    const auto newest =
        std::find_if(benchmark_.points.rbegin(), benchmark_.points.rend(),
                     [](const HistoryPoint& point) { return point.paired_ratio > 0; });
    if (newest == benchmark_.points.rend()) return;
    const Course course(benchmark_, [&](const HistoryPoint& point) {
      return point.partner == newest->partner && point.paired_ratio > 0 &&
             std::isfinite(point.paired_ratio);
    });
    std::vector<double> values;
    Course partner = course;
    for (std::size_t i = 0; i < course.places.size(); ++i) {
      const double ratio = benchmark_.points[course.places[i]].paired_ratio;
      values.push_back(std::log(ratio));
      partner.readings[i].time_us.median /= ratio;
    }
    const std::vector<double> own_values = log_times(
        steadied(course.readings, &Quantiles::median, noise_of_series), &Quantiles::median);
    for (const Shift& shift : find_shifts(values, least_size_, level_)) {
      constexpr double clear_score = 2.5;
      const Shift own = measured_in(own_values, shift);
      const bool is_own = own.size / shift.size > 0.5;
      Shift of_partner = shift;
      of_partner.size = -shift.size;
      if ((shift.size > 0 ? is_own || shift.size - own.size < clear_score * own.error
                          : is_own && own.score() > clear_score) &&
          exceeds_machine(course, shift, &Quantiles::median, false) &&
          exceeds_machine(partner, of_partner, &Quantiles::median, false))
        add(course, values, shift, {.relative_to = newest->partner});
    }
  }

  // A median that falls beneath an unchanged p90 is no slower tail.
  void follow_tail() {
    const Course course(benchmark_, &HistoryPoint::has_tail);
    const std::vector<double> tails = log_times(course.readings, &Quantiles::p90);
    std::vector<double> values = log_times(course.readings, &Quantiles::median);
    std::ranges::transform(tails, values, values.begin(), std::minus());
    for (const Shift& shift : find_shifts(values, least_size_, level_)) {
      const Shift own = measured_in(tails, shift);
      if (own.size / shift.size > 0.5 && std::abs(own.size) > least_size_ &&
          exceeds_machine(course, own, &Quantiles::p90, true))
        add(course, tails, own, {.is_of_tail = true});
    }
  }

  std::vector<HistoryShift> shifts() && {
    std::ranges::stable_sort(found_, {}, [](const FoundShift& each) { return each.shift.begins; });
    std::vector<HistoryShift> all;
    all.reserve(found_.size());
    for (const FoundShift& each : found_) all.push_back(each.shift);
    return all;
  }

 private:
  bool exceeds_machine(const Course& course, const Shift& shift, Percentile percentile,
                       bool counts_speed) const {
    TimeReadings low = course.before(shift);
    TimeReadings high = course.after(shift);
    if (shift.size < 0) std::swap(low, high);
    const double time_us = std::exp(quantiles(log_times(low, percentile)).median);
    const double stray_us = 2 * benchmark_.tick_us + (benchmark_.is_on_cpu ? stray_time_us : 0);
    const double allowance =
        (1 + stray_us / time_us) * slowing_by_distance(low, high, percentile) *
        (counts_speed ? slowing_by_speed(low, high, percentile, benchmark_.tick_us) : 1);
    // What is left must still count, and stand out.
    return std::abs(shift.size) - std::log(allowance) > std::max(least_size_ / 2, 3 * shift.error);
  }

  // Of two ways that show the same shift, the clearer one places it.
  void add(const Course& course, const std::vector<double>& values, const Shift& shift,
           HistoryShift seen) {
    seen.begins = course.places[shift.begins];
    seen.ends = course.places[shift.ends];
    seen.ratio = std::exp(shift.size);
    seen.lasts = !has_just_gone_back(values, shift, seen.is_of_tail ? 2 : 1);
    const auto is_same = [&](const FoundShift& other) {
      return other.shift.is_of_tail == seen.is_of_tail &&
             (other.shift.ratio > 1) == (seen.ratio > 1) &&
             other.shift.relative_to != seen.relative_to &&
             other.shift.begins < seen.ends + lasting_runs &&
             seen.begins < other.shift.ends + lasting_runs;
    };
    const auto same = std::ranges::max_element(
        found_, {}, [&](const FoundShift& other) { return is_same(other) ? other.score : 0; });
    if (same != found_.end() && is_same(*same)) {
      if (same->score >= shift.score()) return;
      std::erase_if(found_, is_same);
      seen.relative_to.clear();
    }
    found_.push_back({seen, shift.score()});
  }

  // A mended slowdown should not fail the nights that it takes to show the way back as a shift.
  bool has_just_gone_back(const std::vector<double>& values, const Shift& shift,
                          std::size_t newest) const {
    if (shift.to < values.size() || shift.size < 0) return false;
    const auto before = std::span(values).subspan(shift.from, shift.begins - shift.from);
    const double limit = quantiles({before.begin(), before.end()}).median +
                         std::min(std::max(least_size_, shift.size / 4), shift.size / 2);
    return std::ranges::max(std::span(values).last(newest)) < limit;
  }

  const BenchmarkHistory& benchmark_;
  double least_size_;
  double level_;
  std::vector<FoundShift> found_;
};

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

// Later shifts undo it once they bring the times back within the threshold, or most of the way.
bool is_undone(std::span<const HistoryShift> from_it_on, double limit) {
  const HistoryShift& own = from_it_on[0];
  const double sign = own.ratio > 1 ? 1 : -1;
  double left = 0;
  for (const HistoryShift& later : from_it_on) {
    if (later.is_of_tail == own.is_of_tail) left += sign * std::log(later.ratio);
    if (left <= std::max(std::log(limit), sign * std::log(own.ratio) / 4)) return true;
  }
  return false;
}

// A creep is accepted as far as the commit that is named, and counts again if it goes on from
// there.
std::string reason_to_accept(const History& history, const BenchmarkHistory& benchmark,
                             const HistoryShift& shift, const Policy& policy, double limit) {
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
    if (const auto* accept = policy.acceptance(benchmark.name, commit(at - 1), commit(at)))
      return accept->why;
  }
  return "";
}

// How much slower the newest run is than is usual, if it is far slower than any shortly before it.
double suspect_ratio(const BenchmarkHistory& benchmark, double limit) {
  constexpr std::size_t remembered = 30;
  const Course course(benchmark, [](auto&) { return true; });
  if (course.places.size() <= lasting_runs) return 0;
  const TimeReadings all =
      TimeReadings(course.readings).last(std::min(remembered, course.places.size()));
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
    ShiftSearch search(benchmark, limit, level);
    search.follow_median();
    search.follow_ratio();
    search.follow_tail();
    benchmark.shifts = std::move(search).shifts();
    for (std::size_t i = 0; i < benchmark.shifts.size(); ++i) {
      HistoryShift& shift = benchmark.shifts[i];
      shift.lasts &= !is_undone(std::span(benchmark.shifts).subspan(i), limit);
      shift.doubted = is_doubted(benchmark, shift);
      if (shift.ratio > 1)
        shift.accepted = reason_to_accept(history, benchmark, shift, options.policy, limit);
    }
    mark_weakenings(benchmark);
    benchmark.suspect_ratio = suspect_ratio(benchmark, limit);
    benchmark.state = state_of(history, benchmark, limit);
  }
}

}  // namespace kernelproof
