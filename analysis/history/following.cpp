#include "analysis/history/following.hpp"

#include <algorithm>

#include "analysis/history/course.hpp"

namespace kernelproof {
namespace {

class ShiftSearch {
 public:
  ShiftSearch(const BenchmarkHistory& benchmark, double limit, double level)
      : benchmark_(benchmark), least_size_(std::log(limit)), level_(level) {}

  void follow_median() {
    Course course(benchmark_, &Quantiles::median, [](auto&) { return true; });
    course.steady();
    for (const Shift& shift : find_shifts(course.without_distance(), least_size_, level_))
      consider(course, shift, {});
  }

  // The ratio moves as much if the partner does, so the benchmark's own times say which it was.
  // Where they cannot, the one that became slower is named.
  void follow_ratio() {
    const auto has_ratio = [](const HistoryPoint& point) {
      return point.paired_ratio > 0 && std::isfinite(point.paired_ratio);
    };
    const auto newest =
        std::find_if(benchmark_.points.rbegin(), benchmark_.points.rend(), has_ratio);
    if (newest == benchmark_.points.rend()) return;
    Course own_times(benchmark_, &Quantiles::median, [&](const HistoryPoint& point) {
      return point.partner == newest->partner && has_ratio(point);
    });
    Course course = own_times;
    course.of_partner = course.readings;
    course.values = course.log_ratios;
    for (std::size_t i = 0; i < course.places.size(); ++i) {
      course.of_partner[i].time_us.median /= std::exp(course.log_ratios[i]);
    }
    own_times.steady();
    for (const Shift& shift : find_shifts(course.without_distance(), least_size_, level_)) {
      constexpr double clear_score = 2.5;
      const Shift own = measured_in(own_times.without_distance(), shift);
      const bool is_own = own.size / shift.size > 0.5;
      if (shift.size > 0 ? is_own || shift.size - own.size < clear_score * own.error
                         : is_own && own.score() > clear_score)
        consider(course, shift, {.relative_to = newest->partner});
    }
  }

  // A median that falls beneath an unchanged p90 is no slower tail.
  void follow_tail() {
    const Course course(benchmark_, &Quantiles::p90, &HistoryPoint::has_tail);
    Course shape = course;
    std::ranges::transform(course.values, log_times(course.readings, &Quantiles::median),
                           shape.values.begin(), std::minus());
    for (const Shift& shift : find_shifts(shape.without_distance(), least_size_, level_)) {
      const Shift own = measured_in(course.without_distance(), shift);
      if (own.size / shift.size > 0.5 && std::abs(own.size) > least_size_)
        consider(course, own, {.is_of_tail = true});
    }
  }

  std::vector<HistoryShift> shifts() && {
    std::ranges::stable_sort(found_, {}, &HistoryShift::begins);
    return std::move(found_);
  }

 private:
  // Of two ways that show the same shift, the clearer one places it.
  void consider(const Course& course, const Shift& shift, HistoryShift seen) {
    if (course.beyond_machine(shift) <= std::max(least_size_ / 2, 3 * shift.error)) return;
    seen.begins = course.places[shift.begins];
    seen.ends = course.places[shift.ends];
    seen.ratio = std::exp(shift.size);
    seen.error = shift.error;
    seen.lasts = !has_just_gone_back(course.without_distance(), shift, seen.is_of_tail ? 2 : 1);
    const auto is_same = [&](const HistoryShift& other) {
      return other.is_of_tail == seen.is_of_tail && (other.ratio > 1) == (seen.ratio > 1) &&
             other.relative_to != seen.relative_to && other.begins < seen.ends + lasting_runs &&
             seen.begins < other.ends + lasting_runs;
    };
    if (std::ranges::any_of(found_, [&](const HistoryShift& other) {
          return is_same(other) && std::abs(std::log(other.ratio)) / other.error >= shift.score();
        }))
      return;
    if (std::erase_if(found_, is_same) > 0) seen.relative_to.clear();
    found_.push_back(seen);
  }

  // A mended slowdown should not fail the nights that it takes to show the way back as a shift.
  bool has_just_gone_back(const std::vector<double>& values, const Shift& shift,
                          std::size_t newest) const {
    if (shift.to < values.size() || shift.size < 0) return false;
    const auto before = std::span(values).subspan(shift.from, shift.begins - shift.from);
    const double limit = quantiles({before.begin(), before.end()}).median +
                         std::min(least_size_ + noise_of_series(values), shift.size / 2);
    return std::ranges::max(std::span(values).last(newest)) < limit;
  }

  const BenchmarkHistory& benchmark_;
  double least_size_;
  double level_;
  std::vector<HistoryShift> found_;
};

}  // namespace

std::vector<HistoryShift> shifts_of(const BenchmarkHistory& benchmark, double limit, double level) {
  ShiftSearch search(benchmark, limit, level);
  search.follow_median();
  search.follow_ratio();
  search.follow_tail();
  return std::move(search).shifts();
}

}  // namespace kernelproof
