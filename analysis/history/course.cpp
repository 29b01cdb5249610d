#include "analysis/history/course.hpp"

#include <algorithm>
#include <array>

namespace kernelproof {
namespace {

using Runs = std::vector<std::size_t>;

template <class T>
std::vector<T> at_runs(const std::vector<T>& all, const Runs& runs) {
  std::vector<T> some;
  some.reserve(runs.size());
  for (const std::size_t run : runs) some.push_back(all[run]);
  return some;
}

// The runs before a shift and after it. A quarter of a creep counts to each, since its levels may
// have one value.
std::array<Runs, 2> sides_of(const Shift& shift) {
  const std::size_t quarter = (shift.ends - shift.begins) / 4;
  std::array<Runs, 2> sides;
  for (std::size_t run = shift.from; run < shift.to; ++run) {
    if (run < shift.begins + quarter) sides[0].push_back(run);
    if (run >= shift.ends - quarter) sides[1].push_back(run);
  }
  return sides;
}

// Those on which the cores were near, or those on which they were far, if each side has two such.
std::array<Runs, 2> with_like_barriers(const std::array<Runs, 2>& sides, TimeReadings readings) {
  const auto barrier_us = [&](std::size_t run) { return readings[run].barrier_us.median; };
  double least_us = INFINITY;
  for (const Runs& side : sides) {
    for (const std::size_t run : side) least_us = std::fmin(least_us, barrier_us(run));
  }
  std::array<Runs, 2> best = sides;
  std::size_t most = 1;
  for (const bool is_far : {false, true}) {
    std::array<Runs, 2> alike = sides;
    for (Runs& side : alike)
      std::erase_if(side, [&](std::size_t run) {
        return (barrier_us(run) > distant_barrier * least_us) != is_far;
      });
    if (const std::size_t count = std::min(alike[0].size(), alike[1].size()); count > most) {
      most = count;
      best = alike;
    }
  }
  return best;
}

}  // namespace

Course::Course(const BenchmarkHistory& benchmark, Percentile of_percentile,
               const std::function<bool(const HistoryPoint&)>& has_figure)
    : percentile(of_percentile),
      stray_us(2 * benchmark.tick_us + (benchmark.is_on_cpu ? stray_time_us : 0)),
      tick_us(benchmark.tick_us) {
  for (std::size_t place = 0; const HistoryPoint& point : benchmark.points) {
    if (point.reading.time_us.median > 0 && has_figure(point)) {
      places.push_back(place);
      readings.push_back(point.reading);
      log_ratios.push_back(std::log(point.paired_ratio));
    }
    ++place;
  }
  values = log_times(readings, percentile);
}

void Course::steady() {
  readings = steadied(readings, percentile, noise_of_series);
  values = log_times(readings, percentile);
}

// A jump of the code's own may fall on one of the barrier's, so no more is taken than that can
// cause.
std::vector<double> Course::without_distance() const {
  const auto barrier = [&](std::size_t run) { return std::log(readings[run].barrier_us.median); };
  std::vector<double> slopes;
  for (std::size_t run = 1; run < values.size(); ++run) {
    const double jump = barrier(run) - barrier(run - 1);
    if (!(std::abs(jump) > std::log(distant_barrier) && std::isfinite(jump))) continue;
    const auto most = [&](TimeReadings all) {
      if (all.empty()) return 0.0;
      return std::log(slowing_by_distance(all.subspan(jump > 0 ? run - 1 : run, 1),
                                          all.subspan(jump > 0 ? run : run - 1, 1), percentile)) /
             std::abs(jump);
    };
    slopes.push_back(
        std::clamp((values[run] - values[run - 1]) / jump, -most(of_partner), most(readings)));
  }
  std::vector<double> corrected = values;
  const double slope = quantiles(slopes).median;
  double last = 0;  // A run without a barrier is taken to be like its neighbour.
  for (std::size_t run = values.size(); run-- > 0 && !slopes.empty();) {
    if (std::isfinite(barrier(run))) last = barrier(run);
    corrected[run] -= slope * last;
  }
  return corrected;
}

double Course::beyond_machine(const Shift& shift) const {
  auto [low, high] = with_like_barriers(sides_of(shift), readings);
  if (shift.size < 0) std::swap(low, high);
  const std::vector<TimeReading> from = at_runs(readings, low);
  const std::vector<TimeReading> to = at_runs(readings, high);
  const double time_us = std::exp(quantiles(log_times(from, percentile)).median);
  // A busy machine slows short calls by more than any yardstick shows. It does so to their slowest
  // calls most, and to all variants at once.
  const double of_ratio =
      quantiles(at_runs(log_ratios, high)).median - quantiles(at_runs(log_ratios, low)).median;
  const double barrier_share = std::fmax(to[0].barrier_us.median / time_us, 0);
  const double unrest = percentile == &Quantiles::p90         ? std::min(80 * barrier_share, 0.4)
                        : of_ratio < std::abs(shift.size) / 2 ? std::min(40 * barrier_share, 0.4)
                                                              : std::min(4 * barrier_share, 0.08);
  const double allowance =
      (1 + std::max(stray_us / time_us, unrest)) * slowing_by_distance(from, to, percentile) *
      (of_partner.empty()
           ? slowing_by_speed(from, to, percentile, tick_us)
           : slowing_by_distance(at_runs(of_partner, high), at_runs(of_partner, low), percentile));
  const double size =
      quantiles(at_runs(values, high)).median - quantiles(at_runs(values, low)).median;
  return size - std::log(allowance);
}

}  // namespace kernelproof
