// Least squares of a line that is level but for steps and ramps. Binary segmentation proposes
// steps, a ramp replaces those that it explains as well, and what does not stand out is dropped.
#include "analysis/history/shifts.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <span>

#include "core/statistics.hpp"

namespace kernelproof {
namespace {

constexpr double least_noise = 0.002;
// These two are in units of the noise.
constexpr double spike_score = 3.5;
constexpr double proposal_score = 3;
constexpr std::size_t values_per_spike = 4;
constexpr std::size_t values_per_doubtful_spike = 8;

// Steps stay where they are. Values that stand apart from their neighbours do not, unless they are
// so many that they are the noise. One at a level that the series holds elsewhere may show that
// this level comes and goes by itself, so fewer of those are removed.
std::vector<double> without_spikes(const std::vector<double>& values) {
  constexpr std::ptrdiff_t window = 2 * lasting_runs - 1;
  std::vector<double> smooth;
  std::vector<std::size_t> spikes;
  const double least_height = spike_score * noise_of_series(values);
  for (std::ptrdiff_t i = 0; i < std::ssize(values); ++i) {
    const auto first =
        values.begin() + std::clamp<std::ptrdiff_t>(i - window / 2, 0, std::ssize(values) - window);
    smooth.push_back(quantiles({first, first + window}).median);
    if (std::abs(values[i] - smooth[i]) > least_height) spikes.push_back(i);
  }
  std::ranges::stable_sort(spikes, {},
                           [&](std::size_t i) { return -std::abs(values[i] - smooth[i]); });
  const auto [lowest, highest] = std::ranges::minmax(smooth);
  std::size_t left = values.size() / values_per_spike;
  std::size_t doubtful_left = values.size() / values_per_doubtful_spike;
  std::vector<double> cleaned = values;
  for (const std::size_t i : spikes) {
    const bool is_doubtful =
        values[i] > lowest - least_height && values[i] < highest + least_height;
    if (left == 0 || (is_doubtful && doubtful_left == 0)) continue;
    --left;
    doubtful_left -= is_doubtful ? 1 : 0;
    cleaned[i] = smooth[i];
  }
  return cleaned;
}

class Segmentation {
 public:
  explicit Segmentation(const std::vector<double>& given)
      : values_(without_spikes(given)), sums_{{0, 0}} {
    for (std::size_t i = 0; i < values_.size(); ++i) {
      spikes_ += values_[i] != given[i] ? 1 : 0;
      sums_.push_back({sums_[i].plain + values_[i], sums_[i].by_place + real(i) * values_[i]});
    }
  }

  void propose(std::size_t from, std::size_t to, double noise) {
    const Shift best = best_step(from, to);
    if (gain(best) <= std::pow(proposal_score * noise, 2)) return;
    propose(from, best.begins, noise);
    shifts.push_back(best);
    propose(best.begins, to, noise);
  }

  /// The weakest first, since each that goes changes its neighbours. Without a level, it keeps what
  /// is worth a closer look.
  void drop_weak(double level = 0) {
    for (refit(); !shifts.empty(); refit()) {
      const double factor = level > 0 ? correlation_factor() : 1;
      for (Shift& shift : shifts)
        shift.error = std::clamp(std::sqrt(variance_), shift.error, factor * shift.error);
      const auto weakest = std::ranges::min_element(shifts, {}, &Shift::score);
      if (weakest->score() >= (level > 0 ? student_quantile(level, freedom_) : proposal_score))
        return;
      shifts.erase(weakest);
    }
  }

  void join_into_creeps(double least_size) {
    for (std::size_t first = 0; first < shifts.size(); ++first) {
      std::size_t end = first + 1;
      while (end < shifts.size() && shifts[end].size * shifts[first].size > 0) ++end;
      while (end > first && !join(first, end, least_size)) --end;
    }
  }

  /// With its size, and its error by the noise about it.
  Shift fitted(Shift shift) const {
    shift.size = moments(shift).slope();
    const double freedom = real(shift.to - shift.from) - 2;
    const double noise = std::sqrt(squares({&shift, 1}) / freedom);
    shift.error = std::max(noise, least_noise) / std::sqrt(moments(shift).spread);
    return shift;
  }

  std::vector<Shift> shifts;

 private:
  struct Sums {
    double plain;
    double by_place;
  };
  // Of the regression of the values on the share of the shift that each has reached.
  struct Regression {
    double slope() const { return product / spread; }

    double mean_share;
    double mean_value;
    double spread;
    double product;
  };

  static double real(std::size_t count) { return static_cast<double>(count); }
  static double share_at(const Shift& shift, std::size_t place) {
    return std::clamp((real(place + 1) - real(shift.begins)) / real(shift.ends - shift.begins + 1),
                      0.0, 1.0);
  }

  Regression moments(const Shift& shift) const {
    const auto sum = [&](std::size_t first, std::size_t end, double Sums::*kind = &Sums::plain) {
      return sums_[end].*kind - sums_[first].*kind;
    };
    const double count = real(shift.to - shift.from);
    const double ramp = real(shift.ends - shift.begins);
    const double after = real(shift.to - shift.ends);
    const double shares = ramp / 2 + after;
    const double share_squares = ramp * (2 * ramp + 1) / (6 * (ramp + 1)) + after;
    const double products = (sum(shift.begins, shift.ends, &Sums::by_place) -
                             (real(shift.begins) - 1) * sum(shift.begins, shift.ends)) /
                                (ramp + 1) +
                            sum(shift.ends, shift.to);
    const double mean = sum(shift.from, shift.to) / count;
    return {shares / count, mean, share_squares - shares * shares / count,
            products - shares * mean};
  }

  // How much it lessens the squares, against one level.
  double gain(const Shift& shift) const {
    if (shift.to == 0) return 0;
    const Regression found = moments(shift);
    return found.product * found.slope();
  }

  // Of the values that these shifts span. The level between two is taken from the later.
  std::vector<double> residuals(std::span<const Shift> some) const {
    std::vector<double> all;
    for (const Shift& shift : some) {
      const Regression found = moments(shift);
      for (std::size_t i = shift.from; i < (&shift == &some.back() ? shift.to : shift.ends); ++i)
        all.push_back(values_[i] - found.mean_value -
                      found.slope() * (share_at(shift, i) - found.mean_share));
    }
    return all;
  }

  double squares(std::span<const Shift> some) const {
    const std::vector<double> all = residuals(some);
    return std::inner_product(all.begin(), all.end(), all.begin(), 0.0);
  }

  // A machine keeps its mood for several runs, and so each tells less than an independent one
  // would.
  double correlation_factor() const {
    const std::vector<double> all = residuals(shifts);
    const double neighbours =
        std::inner_product(all.begin() + 1, all.end(), all.begin(), 0.0) / squares(shifts);
    const double correlation =
        std::fmin(std::fmax(neighbours - 1 / std::sqrt(real(all.size())), 0), 0.9);
    return std::sqrt((1 + correlation) / (1 - correlation));
  }

  Shift best_step(std::size_t from, std::size_t to) const {
    Shift best;
    for (std::size_t at = from + lasting_runs; at + lasting_runs <= to; ++at) {
      if (const Shift step{at, at, from, to}; best.to == 0 || gain(step) > gain(best)) best = step;
    }
    return best;
  }

  // Moves each end in turn to its best place.
  Shift best_creep(std::size_t from, std::size_t to) const {
    Shift best{from + 1, to - 1, from, to};
    for (double before = -1; gain(best) > before;) {
      before = gain(best);
      for (const auto end : {&Shift::begins, &Shift::ends}) {
        Shift tried = best;
        for (tried.*end = from + 1; tried.*end < to; ++(tried.*end)) {
          if (tried.begins + lasting_runs <= tried.ends && gain(tried) > gain(best)) best = tried;
        }
      }
    }
    return best;
  }

  // A step that is placed at will takes about nine times the noise's variance from the squares.
  // Steps that are each too small to count are a creep, however clear they are.
  bool join(std::size_t first, std::size_t end, double least_size) {
    const auto some = std::span(shifts).subspan(first, end - first);
    if (some.back().to - some.front().from < 2 * lasting_runs) return false;
    const Shift creep = best_creep(some.front().from, some.back().to);
    const double allowed = variance_ * (some.size() == 1 ? -6 : 9 * real(some.size() - 1));
    const bool are_small = some.size() > 1 && std::ranges::all_of(some, [&](const Shift& shift) {
                             return std::abs(shift.size) <= least_size;
                           });
    if (!are_small && squares({&creep, 1}) > squares(some) + allowed) return false;
    some.front() = creep;
    shifts.erase(shifts.begin() + static_cast<std::ptrdiff_t>(first + 1),
                 shifts.begin() + static_cast<std::ptrdiff_t>(end));
    refit();
    return true;
  }

  void refit() {
    const auto span_levels = [&](std::size_t i) {
      shifts[i].from = i > 0 ? shifts[i - 1].ends : 0;
      shifts[i].to = i + 1 < shifts.size() ? shifts[i + 1].begins : values_.size();
    };
    for (std::size_t i = 0; i < shifts.size(); ++i) {
      span_levels(i);
      const Shift step = best_step(shifts[i].from, shifts[i].to);
      if (shifts[i].begins == shifts[i].ends && step.to > 0) shifts[i] = step;
    }
    for (std::size_t i = 0; i < shifts.size(); ++i) span_levels(i);
    freedom_ = values_.size() - std::min(1 + shifts.size() + spikes_, values_.size() - 1);
    variance_ = std::max(squares(shifts) / real(freedom_), least_noise * least_noise);
    for (Shift& shift : shifts) {
      shift.size = moments(shift).slope();
      shift.error = std::sqrt(variance_ / moments(shift).spread);
    }
  }

  std::vector<double> values_;
  std::vector<Sums> sums_;  // Of the values before each place.
  std::size_t spikes_ = 0;
  std::size_t freedom_ = 0;
  double variance_ = 0;
};

// A spike just before a step makes the value between them look like one, which draws the step
// forward.
void place_after_spike(Shift& step, const std::vector<double>& values) {
  if (step.begins != step.ends || step.begins + lasting_runs >= step.to) return;
  const auto before = std::span(values).subspan(step.from, step.begins - step.from);
  const double old_level = quantiles({before.begin(), before.end()}).median;
  const auto reached = [&](std::size_t at) { return (values[at] - old_level) / step.size; };
  if (reached(step.begins) < 0.25) {
    step.ends = ++step.begins;
  } else if (reached(step.begins + 1) < 0.25 && reached(step.begins) > 1.5) {
    step.ends = step.begins += 2;
  }
}

}  // namespace

double noise_of_series(const std::vector<double>& values) {
  std::vector<double> steps;
  for (std::size_t i = 1; i < values.size(); ++i)
    steps.push_back(std::abs(values[i] - values[i - 1]));
  constexpr double median_step_of_unit_noise = 0.954;
  return std::fmax(least_noise, quantiles(steps).median / median_step_of_unit_noise);
}

std::vector<Shift> find_shifts(const std::vector<double>& values, double least_size, double level) {
  if (values.size() < 2 * lasting_runs) return {};
  Segmentation line(values);
  line.propose(0, values.size(), noise_of_series(values));
  line.drop_weak();
  line.join_into_creeps(least_size);
  const auto places = static_cast<double>(values.size() - 2 * lasting_runs + 1);
  line.drop_weak(level / places);
  line.join_into_creeps(least_size);
  for (Shift& shift : line.shifts) place_after_spike(shift, values);
  std::erase_if(line.shifts,
                [&](const Shift& shift) { return std::abs(shift.size) <= least_size; });
  return line.shifts;
}

Shift measured_in(const std::vector<double>& values, Shift shift) {
  return Segmentation(values).fitted(shift);
}

}  // namespace kernelproof
